"""What happened in an incident, by the incident's own clock: its changes, onsets, pages and recoveries."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from ..domain.run.records import ClaimRecord
from ..domain.run.state import Diagnosis
from ..domain.text import clip
from ..domain.values import instant
from .alert_pages import describe_page

_LONGEST_LINE = 300


class Moment(NamedTuple):
    at: datetime
    kind: str
    text: str
    run: str


def list_moments(diagnoses: Iterable[Diagnosis]) -> list[Moment]:
    """Lists the moments that these runs know, oldest first. One that several know is listed under the first."""
    first: dict[tuple[datetime, str, str], Moment] = {}
    for diagnosis in diagnoses:
        for moment in (*_read_findings(diagnosis), *_read_answer(diagnosis), *_read_page(diagnosis)):
            first.setdefault((moment.at, moment.kind, moment.text), moment)
    return sorted(first.values(), key=lambda moment: moment.at)


def _read_page(diagnosis: Diagnosis) -> Iterator[Moment]:
    start, page = diagnosis.run.start, describe_page(diagnosis)
    if not (start and page) or start.get("rerunOf"):  # a rerun paged nobody
        return
    name = (start.get("alert") or {}).get("alertName") or "The alert"
    yield Moment(instant(page["since"]), "page", f"{name} was firing.", diagnosis.id)
    if page["resolvedAt"]:
        yield Moment(instant(page["resolvedAt"]), "recovery", f"{name} was resolved.", diagnosis.id)


def _read_findings(diagnosis: Diagnosis) -> Iterator[Moment]:
    for name, status in diagnosis.statuses().items():
        packet = diagnosis.scenarios[name].packet
        claims = packet.get("observations") if packet else None
        for claim in claims or ():
            if kind := _classify(claim, status):
                yield Moment(instant(claim["interval"]["start"]), kind, claim["statement"], diagnosis.id)


def _read_answer(diagnosis: Diagnosis) -> Iterator[Moment]:
    """Yields each time of a supported answer that a tool's output has, with the line that names it."""
    answer = diagnosis.run.answer
    if answer is None or answer["support"] != "supported":
        return
    text = answer["text"]
    for specific in answer["specifics"]:
        if specific.get("instant") and specific["receipt"]["source"] == "output":
            line = text[text.rfind("\n", 0, specific["start"]) + 1 :].partition("\n")[0]
            at = datetime.fromtimestamp(specific["instant"], UTC)
            yield Moment(at, "in the answer", clip(line, _LONGEST_LINE), diagnosis.id)


def _classify(claim: ClaimRecord, status: str | None) -> str | None:
    if claim["evidenceClass"] == "change":
        return "change"
    if claim["role"] == "result" and status != "ruled_out":
        return "onset"
    if claim["role"] == "mechanism" and status in ("confirmed", "suspected"):
        return f"{status} cause"
    return None
