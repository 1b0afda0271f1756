"""The tags under which the index files a run, so that filters find it."""

import re
from collections.abc import Iterator

from ..domain.recorded import IMPORT, LOCAL, is_import
from .entries import entity_names
from .filters import tag_value
from .summary_row import SummaryRow, list_failure_counts

Tag = tuple[str, str]
_Facet = tuple[str, str | bool | None]

SHORT_ID = 8
"""How many characters of a UUID or another hexadecimal id stand for it."""
_HEXADECIMAL_ID = re.compile(r"[\da-f]{8}[\da-f-]{8}", re.IGNORECASE)


def tags_of(summary: SummaryRow) -> set[Tag]:
    facets = (*_describe_run(summary), *_describe_steps(summary))
    return {(facet, tag_value(value)) for facet, value in facets if value is not None}


def short_id(run: str) -> str:
    """Give the start of a generated id. One that a person chose has no short form: `disk-1` must not find `disk-12`."""
    return run[:SHORT_ID] if _HEXADECIMAL_ID.match(run) else run


def _describe_run(summary: SummaryRow) -> Iterator[_Facet]:
    for facet in ("ticket", "build", "state", "outcome", "purpose"):
        yield facet, summary[facet]
    yield "alert", summary["alertName"]
    yield "rerun_of", summary["rerunOf"]
    if (short := short_id(summary["run"])) != summary["run"]:
        yield "short_id", short
    # A flag is tagged only when it is true; filters ask for false by the tag's absence.
    yield "human", summary["humanRequired"] or None
    yield "waiting", bool(summary["waiting"]) or None
    yield "reviewed", bool(summary["reviews"]) or None
    yield "waived", bool(summary["waived"]) or None
    yield "imported", summary["imported"] or None
    yield from (("review", decision) for decision in summary["reviews"])


def _describe_steps(summary: SummaryRow) -> Iterator[_Facet]:
    yield from (("sender", sender) for sender in _name_senders(summary))
    yield from (("arrival", arrival) for arrival in summary["arrivals"])
    yield from (("model", counted["model"]) for counted in (*summary["usage"], *summary["answers"]))
    yield from (("support", answers["support"]) for answers in summary["answers"])
    yield from (("tool", tool) for tool in summary["tools"])
    yield from (("violation", rejection["code"]) for rejection in summary["rejections"])
    for failure in list_failure_counts(summary):
        yield "failure", failure["code"]
        yield "kind", failure["kind"]
    for scenario in summary["scenarios"]:
        yield from ((facet, scenario[facet]) for facet in ("provider", "status", "attribution"))
        yield from (("entity", name) for name in entity_names(scenario["component"], scenario["instance"]))


def _name_senders(summary: SummaryRow) -> set[str]:
    """What a filter may call the run's senders: `import` finds what came from a file, and `local` does not."""
    names = {*summary["senders"], *summary["people"]}
    if any(map(is_import, summary["arrivals"])):
        names.add(IMPORT)
        if "process" not in summary["arrivals"]:
            names.discard(LOCAL)
    return names
