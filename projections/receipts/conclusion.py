"""Which texts make up a run's conclusion, and how much of them was found. No evidence is loaded for this."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ...domain.run.state import Diagnosis
from ...domain.values import Json
from .types import Missing, ReceiptsBrief, Tally
from .wording import NO_CONCLUSION, NOT_READ, describe_status, describe_tally

_MISSING = ("contradicted", "not_found", "doubtful")
_SEGMENT = re.compile(r"\w+")
_LABELS = {
    "text": "answer",
    "mechanism": "mechanism",
    "observations": "observation",
    "counterEvidence": "counter-evidence",
    "facts": "fact",
    "humanHandoff": "why a person is needed",
    "findings": "finding",
    "customerReply": "reply",
    "internalNote": "internal note",
    "relatedRisks": "related risk",
}


class ReadText(NamedTuple):
    """A text with the specifics that were recorded for it."""

    scenario: str | None
    path: str
    text: str
    specifics: list[Json]

    @property
    def label(self) -> str:
        field: str = _SEGMENT.findall(self.path)[0]
        return "quote" if self.path.endswith(".quote") else _LABELS.get(field, field)


def list_texts(step: Mapping[str, Any], specifics: Iterable[Json], scenario: str | None = None) -> list[ReadText]:
    """List the texts of a step that have specifics, a mechanism first."""
    by_path: defaultdict[str, list[Json]] = defaultdict(list)
    for specific in specifics:
        by_path[specific["path"]].append(specific)
    texts = [ReadText(scenario, path, _text_at(step, path), found) for path, found in by_path.items()]
    return sorted(texts, key=lambda text: text.label != "mechanism")


def _text_at(step: Mapping[str, Any], path: str) -> str:
    """Follow a path such as `observations[0].statement`."""
    value: Any = step
    for segment in _SEGMENT.findall(path):
        value = value[int(segment) if segment.isdigit() else segment]
    return value


def list_conclusion(diagnosis: Diagnosis) -> Iterator[ReadText]:
    """Yield the run's latest answer, accepted or not, or else the texts of its accepted packets and its response."""
    run = diagnosis.run
    if run.answer:
        yield ReadText(None, "text", run.answer["text"], run.answer["specifics"])
    for scenario in diagnosis.scenarios.values():
        if scenario.packet:
            yield from list_texts(scenario.packet, scenario.packet_specifics, scenario.id)
    if run.response:
        yield from list_texts(run.response, run.response_specifics)


def count_specifics(texts: Iterable[ReadText]) -> Tally:
    counts = Counter(specific["status"] for text in texts for specific in text.specifics)
    return Tally(
        total=counts.total(),
        found=counts["found"],
        notFound=counts["not_found"],
        contradicted=counts["contradicted"],
        doubtful=counts["doubtful"],
        unknown=counts["unknown"],
    )


def list_missing(texts: Iterable[ReadText]) -> list[Missing]:
    """List what was not found, the gravest first."""
    missing = [
        Missing(
            scenario=text.scenario,
            path=text.path,
            text=specific["text"],
            kind=specific["kind"],
            status=specific["status"],
            finding=describe_status(specific),
            nearest=specific.get("hint"),
        )
        for text in texts
        for specific in text.specifics
        if specific["status"] in _MISSING
    ]
    return sorted(missing, key=lambda one: _MISSING.index(one["status"]))


def summarize_receipts(diagnosis: Diagnosis) -> ReceiptsBrief:
    texts = list(list_conclusion(diagnosis))
    tally, is_read = count_specifics(texts), diagnosis.run.rules != 1
    if not is_read:
        summary = NOT_READ
    elif _has_conclusion(diagnosis):
        summary = describe_tally(tally)
    else:
        summary = NO_CONCLUSION
    return ReceiptsBrief(read=is_read, summary=summary, tally=tally, missing=list_missing(texts))


def _has_conclusion(diagnosis: Diagnosis) -> bool:
    has_packet = any(scenario.packet for scenario in diagnosis.scenarios.values())
    return has_packet or bool(diagnosis.run.answer or diagnosis.run.response)
