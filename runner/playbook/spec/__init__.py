"""The format of a playbook's TOML file."""

from .causes import Breakdown, Callers, Cause, Commits, Dependencies, TopSqlCause, operation_of
from .checks import SHIPPED, Advice, Check, Itself
from .gauges import NEAR_CAPACITY, Gauge, Sign
from .loading import load_playbooks
from .playbook import SERVICES, Listing, Playbook

__all__ = [
    "NEAR_CAPACITY",
    "SERVICES",
    "SHIPPED",
    "Advice",
    "Breakdown",
    "Callers",
    "Cause",
    "Check",
    "Commits",
    "Dependencies",
    "Gauge",
    "Itself",
    "Listing",
    "Playbook",
    "Sign",
    "TopSqlCause",
    "load_playbooks",
    "operation_of",
]
