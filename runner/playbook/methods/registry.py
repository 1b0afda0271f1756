"""The ways to look for a cause. Each has an Evidence Agent's half and a Diagnostic Agent's half."""

from typing import Protocol

from ..explanation import Explanation, Findings
from ..spec import Breakdown, Callers, Cause, Commits, Dependencies, TopSqlCause
from ..study import Notes
from ..symptom import Trouble
from .breakdown import BreakdownMethod
from .callers import CallerMethod
from .commits import CommitMethod
from .dependencies import DependencyMethod
from .top_sql import TopSqlMethod


class Method(Protocol):
    def measure(self, trouble: Trouble, notes: Notes) -> None:
        """Evidence: read through the study, and note facts and numbers from whichever results there are."""
        ...

    def explain(self, case: Findings) -> Explanation | None:
        """Diagnosis: explain the symptom from the handoff's numbers alone."""
        ...


def method_of(cause: Cause) -> Method:
    match cause:
        case Breakdown():
            return BreakdownMethod(cause)
        case TopSqlCause():
            return TopSqlMethod(cause)
        case Dependencies():
            return DependencyMethod(cause)
        case Callers():
            return CallerMethod(cause)
        case Commits():
            return CommitMethod(cause)
