"""What the ledger answers to a step."""

from typing import NamedTuple

from ..values import Json

# Raise it whenever a rule can give another verdict than before.
RULES_VERSION = 1
MAX_VIOLATIONS = 100


class Violation(NamedTuple):
    code: str
    path: str
    message: str


class Verdict(NamedTuple):
    violations: tuple[Violation, ...] = ()
    waived: tuple[str, ...] = ()
    duplicate: bool = False
    rules: int = RULES_VERSION

    @property
    def accepted(self) -> bool:
        return not self.violations

    @property
    def codes(self) -> list[str]:
        return sorted({violation.code for violation in self.violations})

    def as_json(self) -> Json:
        return {
            "verdict": "accepted" if self.accepted else "rejected",
            "duplicate": self.duplicate,
            "waived": list(self.waived),
            "violations": [violation._asdict() for violation in self.violations],
            "rulesVersion": self.rules,
        }
