"""What became of a step."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from ..domain.contract.verdict import AnswerSupport, Violation, answer_support
from ..domain.errors import UserError
from ..domain.values import Json
from .feedback import write_feedback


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
    specifics: tuple[Json, ...] = ()
    """What could be looked up in the step's texts, each with its `status` and, if it was found, its `receipt`."""
    error_code: str | None = None
    """The ledger's code for `error`, such as `run_erased`."""

    @property
    def accepted(self) -> bool:
        return self.status == "accepted"

    @property
    def rejected(self) -> bool:
        """Recorded, and in need of the repairs that `violations` name."""
        return self.status == "rejected"

    @property
    def support(self) -> AnswerSupport:
        """How far the evidence bears out an answer. One that was not judged is `unchecked`."""
        refused = any(specific["status"] in ("not_found", "contradicted") for specific in self.specifics)
        return answer_support(refused or bool(self.waived), self.specifics)

    @property
    def feedback(self) -> str:
        """What to tell the agent about its answer: what to repair, or what was found in the evidence."""
        return write_feedback(self)


def verdict_of(step: Json, reply: Mapping[str, Any]) -> Verdict:
    """Reads the ledger's answer to one step."""
    problem = reply.get("error") or {}
    return Verdict(
        id=step["id"],
        status=reply["verdict"],
        violations=tuple(Violation(one["code"], one["path"], one["message"]) for one in reply["violations"]),
        waived=tuple(reply["waived"]),
        duplicate=reply["duplicate"],
        error=problem.get("detail"),
        specifics=tuple(reply.get("specifics", ())),
        error_code=problem.get("code"),
    )


def unrecorded(step: Json, reason: object) -> Verdict:
    code = reason.code if isinstance(reason, UserError) else None
    return Verdict(step["id"], "unrecorded", error=str(reason), error_code=code)
