"""What the ledger answers to a step."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from ..values import Json
from .codes import Code

MAX_VIOLATIONS = 100

AnswerSupport = Literal["supported", "unsupported", "unchecked"]

# A message holds what it takes from a report after these words, and nowhere else.
_EVIDENCE_SAYS = " The evidence has: "
_OWN_WORDS = ("path", "start", "end", "text", "kind", "status", "denied")


class ViolationRecord(TypedDict):
    code: str
    path: str
    message: str


class VerdictRecord(TypedDict):
    verdict: Literal["accepted", "rejected"]
    duplicate: bool
    waived: list[str]
    violations: list[ViolationRecord]
    rulesVersion: int
    specifics: list[Json]


class Violation(NamedTuple):
    code: Code
    path: str
    message: str

    def with_evidence(self, says: str | None) -> "Violation":
        """Adds what the evidence says, in the one place from which `without_evidence` removes it."""
        return self._replace(message=self.message + _EVIDENCE_SAYS + says) if says else self

    def without_evidence(self) -> "Violation":
        return self._replace(message=self.message.partition(_EVIDENCE_SAYS)[0])


class Verdict(NamedTuple):
    violations: tuple[Violation, ...] = ()
    waived: tuple[str, ...] = ()
    duplicate: bool = False
    rules: int = 1
    """The ruleset that gave it."""
    specifics: tuple[Json, ...] = ()
    """Each `Specific` of the step's texts, as it was recorded."""

    @property
    def accepted(self) -> bool:
        return not self.violations

    @property
    def codes(self) -> list[str]:
        return sorted({violation.code for violation in self.violations})

    def without_evidence(self) -> "Verdict":
        """Drops all that comes from a report, for a sender who may not read raw reports."""
        return self._replace(
            violations=tuple(violation.without_evidence() for violation in self.violations),
            specifics=tuple(map(_without_evidence, self.specifics)),
        )

    def as_json(self) -> VerdictRecord:
        return {
            "verdict": "accepted" if self.accepted else "rejected",
            "duplicate": self.duplicate,
            "waived": list(self.waived),
            "violations": [ViolationRecord(code=v.code, path=v.path, message=v.message) for v in self.violations],
            "rulesVersion": self.rules,
            "specifics": list(self.specifics),
        }


def answer_support(has_violation: bool, specifics: Iterable[Json]) -> AnswerSupport:
    """Tells how far the evidence bears out an answer. A waived violation counts as one."""
    if has_violation:
        return "unsupported"
    receipts = (specific.get("receipt") for specific in specifics if specific["status"] == "found")
    return "supported" if any(receipt and receipt["source"] == "output" for receipt in receipts) else "unchecked"


def _without_evidence(specific: Json) -> Json:
    kept = {field: specific[field] for field in _OWN_WORDS if field in specific}
    if receipt := specific.get("receipt"):
        # A place spells out a report's keys, so it is widened to the whole step.
        whole_step = {"path": ""}
        kept["receipt"] = {
            "step": receipt["step"],
            "source": receipt["source"],
            "place": whole_step,
            "how": receipt["how"],
        }
    return kept
