"""What became of a step."""

from typing import Literal, NamedTuple

from ..domain.contract.verdict import Violation
from ..domain.values import Json


class Verdict(NamedTuple):
    id: str
    """The step's."""
    status: Literal["accepted", "rejected", "unrecorded", "queued"]
    """`queued` waits in the outbox, and is not judged yet."""
    violations: tuple[Violation, ...] = ()
    waived: tuple[str, ...] = ()
    duplicate: bool = False
    error: str | None = None
    """Why the step is unrecorded."""

    @property
    def accepted(self) -> bool:
        return self.status == "accepted"

    @property
    def rejected(self) -> bool:
        """Recorded, and in need of the repairs that `violations` name."""
        return self.status == "rejected"


def verdict_of(step: Json, reply: Json) -> Verdict:
    violations = tuple(Violation(v["code"], v["path"], v["message"]) for v in reply["violations"])
    error = reply["error"]["detail"] if reply.get("error") else None
    return Verdict(step["id"], reply["verdict"], violations, tuple(reply["waived"]), reply["duplicate"], error)


def unrecorded(step: Json, reason: object) -> Verdict:
    return Verdict(step["id"], "unrecorded", error=str(reason))
