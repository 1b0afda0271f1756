"""What the client raises."""

from ..domain.errors import Unavailable, UserError
from ..domain.values import Json
from .verdict import Verdict


class Refused(UserError):
    """The request was answered with an error. `code` is the ledger's, or `http_error` from anything in between."""

    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Unrecorded(UserError):
    """Some steps are not in the ledger, and sending them again will not help. `verdicts` has one for every step."""

    def __init__(self, verdicts: list[Verdict]) -> None:
        failed = [verdict for verdict in verdicts if verdict.error]
        super().__init__(f"Not recorded: {len(failed)} of {len(verdicts)} steps. {failed[0].error}")
        self.verdicts = verdicts


class Undelivered(Unavailable):
    """No answer came, so some steps may be recorded. `steps` have their ids, and are safe to send again."""

    def __init__(self, message: str, steps: list[Json]) -> None:
        super().__init__(message)
        self.steps = steps
