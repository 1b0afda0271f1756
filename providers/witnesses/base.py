"""What every witness is configured with, is asked, and may answer."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from pydantic import Field

from ...proofs.notes import Seal
from ...proofs.stamps import Attestation, Trust
from ..options import Options

TIMEOUT_SECONDS = 10


class WitnessOptions(Options):
    interval_seconds: float = Field(300, ge=1, le=86400)
    """How often a server asks, if the log has grown. One that is down is asked again within a minute."""
    ca_file: str | None = None
    """A PEM file to trust in place of the usual authorities."""


class NotStamped(Exception):
    """A witness gave no stamp. The message is in our words alone, as the rest of a sentence about the witness."""


class ForkRefused(NotStamped):
    """The witness has signed a history that this log does not extend."""


class Request(NamedTuple):
    seal: Seal
    last_size: int
    """The size that this witness stamped last, as far as the store knows. 0 if it never did."""
    prove_from: Callable[[int], list[bytes]]
    """Gives the consistency proof from an earlier size to the seal's."""


class Stamped(NamedTuple):
    data: bytes
    attestation: Attestation


class Ahead(ForkRefused):
    """The witness has signed a larger tree. That is a fork, unless the log has grown that far since the seal."""

    def __init__(self, size: int) -> None:
        super().__init__(f"has signed a history of {size:,} events, and this log is shorter")
        self.size = size


class Witness(Protocol):
    @property
    def options(self) -> WitnessOptions: ...

    @property
    def trust(self) -> Trust: ...

    def stamp(self, request: Request) -> Stamped:
        """Asks for a stamp, and checks it. Raises NotStamped, or NoReply."""
        ...
