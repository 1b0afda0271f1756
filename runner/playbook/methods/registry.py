"""The ways to look for a cause. Each has an Evidence Agent's half and a Diagnostic Agent's half."""

from typing import Protocol

from ...agents import Query
from ..explanation import Explanation, Findings
from ..spec import Breakdown, Cause, Commits, Dependencies, TopSqlCause
from ..study import MeasuredRise, Notes
from .breakdown import BreakdownMethod, TopSqlMethod
from .commits import CommitMethod
from .dependencies import DependencyMethod


class Method(Protocol):
    def queries(self, locked: MeasuredRise) -> list[Query]:
        """Evidence: what can be asked, given what has been answered. Those asked before are skipped."""
        ...

    def measure(self, locked: MeasuredRise, notes: Notes) -> None:
        """Evidence: note facts and numbers, from whichever results there are."""
        ...

    def explain(self, case: Findings) -> Explanation | None:
        """Diagnosis: from the handoff's numbers alone."""
        ...


def method_of(cause: Cause) -> Method:
    match cause:
        case Breakdown():
            return BreakdownMethod(cause)
        case TopSqlCause():
            return TopSqlMethod(cause)
        case Dependencies():
            return DependencyMethod(cause)
        case Commits():
            return CommitMethod(cause)
