"""The playbook's Evidence Agent: round 1 measures the signal and the first cause, and each later round the next."""

from collections.abc import Sequence

from ....providers import promql
from ....providers.base import Metadata, Rules, Series
from ...agents import Draft, Objective, Plan, Query, Result
from ...execution.sources import LIMITATIONS
from ..measurements import Change, number
from ..methods.registry import method_of
from ..spec import Cause
from ..study import MeasuredRise, Notes, Study
from .author import PlaybookAuthor

_CAPACITY = "capacity"
_WHY_NOT = {
    "missing": "found no such series: the metric may be renamed or not collected, or the instance misspelt",
    "unexplained_empty": "came back empty although its series exist",
    "unclassified_empty": "came back empty, which proves nothing",
    "aggregate_only": "returned only an aggregate",
}


class PlaybookEvidence(PlaybookAuthor):
    role = "evidence"

    def __init__(self, study: Study) -> None:
        self._study = study

    async def plan(self, objective: Objective, results: Sequence[Result]) -> Plan:
        study = self._learn(results)
        wanted = study.signal_queries()
        if locked := study.locked():
            wanted = self._cause_queries(locked, self._cause(objective))
        queries = [query for query in wanted if query.id not in study.results]
        return Plan(queries, more=bool(queries))

    async def handoff(self, objective: Objective, results: Sequence[Result]) -> Draft:
        study = self._learn(results)
        locked = study.locked()
        notes = self._measure(locked, self._cause(objective)) if locked else Notes()
        if not locked:
            notes.gaps.append(f"{_why_unmeasured(study)} That does not show that it was normal.")
        for result in results:
            if result.operation == "attachment" and result.report:
                said = f"The attachment {result.report['name']} was supplied. A playbook does not read it."
                notes.facts.append({"statement": said, "refs": [result.ref]})
            elif result.error or result.status in _WHY_NOT:
                why = f"gave nothing. {result.error['message']}" if result.error else f"{_WHY_NOT[result.status]}."
                notes.gaps.append(f"The query {result.query_id} {why}")
        notes.measured.closed_operations = [result.operation for result in study.results.values() if _closes(result)]
        answered = sum(result.ref is not None for result in results)
        return self.draft(
            {
                "lifecycle": "failed" if not notes.facts else "partial" if notes.gaps else "complete",
                "summary": f"{answered} of {len(results)} queries returned evidence.",
                "facts": notes.facts,
                "gaps": notes.gaps,
                "meta": {"measurements": notes.measured.model_dump(mode="json", exclude_defaults=True)},
            }
        )

    def _learn(self, results: Sequence[Result]) -> Study:
        self._study.results |= {result.query_id: result for result in results}
        return self._study

    def _cause(self, objective: Objective) -> Cause:
        return self._study.playbook.causes[objective.round - 1]

    def _cause_queries(self, locked: MeasuredRise, cause: Cause) -> list[Query]:
        signal = self._study.playbook.signal
        queries = method_of(cause).queries(locked) if _worth_explaining(locked, cause) else []
        if signal.capacity and locked.lock.unusual and locked.symptom().ongoing:  # only then could more of it help
            queries.append(locked.during(_CAPACITY, signal.capacity, [locked.name], signal.unit))
        if self._measure(locked, cause).measured.oddity:
            queries += self._semantics_queries(locked)
        return queries

    def _semantics_queries(self, locked: MeasuredRise) -> list[Query]:
        selector, window = promql.selectors(locked.found.report["query"])[0], self._study.window
        queries = [Query(id="scope", request=Series(selector=selector.text, start=window.start, end=window.end))]
        if metric := selector.metric:
            queries.append(
                Query(id="definition", request=Rules(name=metric) if ":" in metric else Metadata(metric=metric))
            )
        return queries

    def _measure(self, locked: MeasuredRise, cause: Cause) -> Notes:
        notes, study, signal = Notes(), self._study, self._study.playbook.signal
        symptom = notes.measured.symptom = locked.symptom()
        noise = "more" if symptom.unusual else "no more"
        moved = f"{symptom.moved(signal.unit)} {symptom.when}, {noise} than its noise of {number(symptom.tolerance)}"
        notes.fact(f"The {signal.title} of {locked.name} {moved}.", symptom.source)
        if not symptom.covers_window:
            notes.gaps.append(f"The {signal.title} was not measured all through the window.")
        if found := study.found(_CAPACITY):
            limit = min(found.traces[0].values.values())
            notes.measured.capacity = Change(name=locked.name, source=found.source, level=limit, values=[limit])
            notes.fact(f"The capacity of {locked.name} was {number(limit)} {signal.unit}.", found.source)
        method_of(cause).measure(locked, notes)
        if min(symptom.values) < 0 or (signal.maximum is not None and max(symptom.values) > signal.maximum):
            notes.measured.oddity = f"The {signal.title} has a value outside its possible range."
        if notes.measured.oddity:
            notes.gaps.append(notes.measured.oddity)
            done = ["definition", "scope"] if study.found("scope") else ["definition"]
            notes.measured.checks_done = done if study.found("definition") else []
        return notes


def _why_unmeasured(study: Study) -> str:
    signal = study.playbook.signal
    if not (found := study.first_found(signal.id, signal.queries)):
        return f"The {signal.title} was not measured."
    if study.may_be_missing(found):
        return f"The {signal.title} was 0 throughout, as it would also be if its metric were renamed."
    return f"The {signal.title} has too few earlier samples to compare with."


def _worth_explaining(locked: MeasuredRise, cause: Cause) -> bool:
    """A dependency's trouble can be plain where the caller's average barely shows it. A part's cannot."""
    return locked.lock.unusual or (cause.method == "dependencies" and locked.study.since is not None)


def _closes(result: Result) -> bool:
    return (result.error or {}).get("code") in LIMITATIONS
