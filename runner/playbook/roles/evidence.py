"""The playbook's Evidence Agent. Each round measures the signal, and then one cause or one suspect."""

from collections.abc import Sequence

from ....providers import promql
from ....providers.base import Metadata, Rules, Series
from ...agents import Draft, Objective, Plan, Result
from ...execution.sources import LIMITATIONS
from ..inspection.measure import inspect
from ..inspection.question import find_subject
from ..methods.registry import method_of
from ..spec import Cause
from ..study import Notes, Study, Topic
from ..symptom import Trouble, measure_symptom
from ..wording import moment
from .author import PlaybookAuthor

_WHY_UNREAD = {
    "missing": "No series were found for {}. A metric may be renamed or not collected, or a name misspelt.",
    "unexplained_empty": "No sample came for {}, although the series exist.",
    "unclassified_empty": "An empty answer came for {}, which proves nothing.",
    "aggregate_only": "Only an aggregate came for {}.",
}


class PlaybookEvidence(PlaybookAuthor):
    role = "evidence"

    def __init__(self, study: Study) -> None:
        self._study = study

    async def plan(self, objective: Objective, results: Sequence[Result]) -> Plan:
        self._measure(objective, results)
        queries = list(self._study.wanted.values())
        return Plan(queries, more=bool(queries))

    async def handoff(self, objective: Objective, results: Sequence[Result]) -> Draft:
        notes = self._measure(objective, results)
        for result in results:
            if result.operation == "attachment" and result.report and result.ref:
                said = f"The attachment {result.report['name']} was supplied. A playbook does not read it."
                notes.facts.append({"statement": said, "refs": [result.ref]})
        notes.gaps += self._list_unread(results)
        if unread := self._study.route.unread_time:
            notes.gaps.append(
                f'The start "{unread}" could not be read, so the last hour was diagnosed.'
                " Give it with its day and its zone, or as --since."
            )
        notes.measured.closed_operations = [one.operation for one in self._study.results.values() if _closes(one)]
        answered = sum(result.ref is not None for result in results)
        return self.draft(
            {
                "lifecycle": _name_lifecycle(notes),
                "summary": f"{answered} of {len(results)} queries returned evidence.",
                "facts": notes.facts,
                "gaps": notes.gaps,
                "meta": {"measurements": notes.measured.model_dump(mode="json", exclude_defaults=True)},
            }
        )

    def _measure(self, objective: Objective, results: Sequence[Result]) -> Notes:
        """Measure all that the results so far allow. The study is left wanting the rest."""
        study, notes = self._study, Notes()
        study.learn(results)
        trouble = measure_symptom(study, notes)
        if not trouble or study.wanted:
            return notes
        causes = study.playbook.causes[objective.round - 1 :]
        if subject := find_subject(objective.question):
            inspect(subject, trouble, notes)
        elif causes and _is_worth_explaining(trouble, causes[0]):
            method_of(causes[0]).measure(trouble, notes)
        _check_semantics(trouble, notes)
        return notes

    def _list_unread(self, results: Sequence[Result]) -> list[str]:
        """Say what could not be read, once for each reason. A topic that another query answered was read."""
        topics = self._study.topics
        asked = [(topics[result.query_id].title, result) for result in results if result.query_id in topics]
        answered = {title for title, result in asked if result.ref}
        gaps = []
        for title, result in asked:
            if result.error:
                how_much = "Only part" if result.ref else "Nothing"
                gaps.append(f"{how_much} could be read of {title} (query {result.query_id}). {result.error['message']}")
        for status, why in _WHY_UNREAD.items():
            unread = [title for title, result in asked if result.status == status and title not in answered]
            if unread:
                gaps.append(why.format("; ".join(dict.fromkeys(unread))))
        return list(dict.fromkeys(gaps))


def _is_worth_explaining(trouble: Trouble, cause: Cause) -> bool:
    """A dependency's trouble can be plain where the caller's average barely shows it. A part's cannot."""
    return trouble.symptom.unusual or (cause.method == "dependencies" and trouble.study.since is not None)


def _check_semantics(trouble: Trouble, notes: Notes) -> None:
    """Where a value is impossible, read the metric's definition and then its scope."""
    study, signal, values = trouble.study, trouble.study.playbook.signal, trouble.symptom.values
    is_negative = min(values) < 0 and not signal.falls
    if is_negative or (signal.maximum is not None and max(values) > signal.maximum):
        notes.measured.oddity = f"The {signal.title} has a value outside its possible range."
    if not notes.measured.oddity:
        return
    notes.gaps.append(notes.measured.oddity)
    selector = promql.selectors(trouble.found.query)[0]
    listing = Series(selector=selector.text, start=moment(study.window.start), end=moment(study.window.end))
    scope = study.ask(Topic("scope", "the metric's scope"), listing)
    if metric := selector.metric:
        request = Rules(name=metric) if ":" in metric else Metadata(metric=metric)
        definition = study.ask(Topic("definition", "the metric's definition"), request)
        if definition and definition.ref:
            notes.measured.checks_done = ["definition", "scope"] if scope and scope.ref else ["definition"]


def _name_lifecycle(notes: Notes) -> str:
    if not notes.facts:
        return "failed"
    return "partial" if notes.gaps else "complete"


def _closes(result: Result) -> bool:
    return (result.error or {}).get("code") in LIMITATIONS
