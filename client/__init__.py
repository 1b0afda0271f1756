"""The Python client: `Client(url, token).send(step)`."""

from .client import Client
from .errors import Refused, Undelivered, Unrecorded
from .verdict import Verdict

__all__ = ["Client", "Refused", "Undelivered", "Unrecorded", "Verdict"]
