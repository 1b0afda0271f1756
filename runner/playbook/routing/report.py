"""What was reported: one alert or one ticket, with its words, its labels and its window."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from ....domain.run.records import AlertRecord, IntervalRecord
from ....domain.text import normalize
from ....domain.values import instant, timestamp
from ...agents import FoundAlert, Incident
from ..trace import LEAD_SECONDS
from .ticket_times import TicketTimes, read_ticket_times

_WINDOW = timedelta(hours=1)
_AFTER_WRITING = timedelta(minutes=5)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in text pasted from a terminal
_LINK = re.compile(r"^Runbook: \S+", re.MULTILINE)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])")
_NO_SYMPTOM = re.compile(r"load[ _-]?balanc|负载均衡|hot[ -]?fix|downstream|download")  # they only start like one
_CLAUSE_END = re.compile(r"(?<=[.!?;,])\s|\n|\s(?=after |because |since the )")
_ASIDE = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|could (?:it|this|that|be)|might be|is (?:it|this)|related|suspects?|fyi"
    r"|deploy\w*|releas\w+|roll\w* ?out|shipped|(?:is|are|looks?|seems?) (?:fine|ok|normal|healthy))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Report:
    alert: AlertRecord | FoundAlert | None
    context: str
    times: TicketTimes
    now: datetime
    provider: str | None = None
    """Where the alert was discovered."""

    @classmethod
    def of_incident(cls, incident: Incident) -> "Report":
        context = _COLOUR.sub("", incident.context or "")
        times = TicketTimes(incident.since) if incident.since else read_ticket_times(context, incident.now)
        return cls(incident.alert, context, times, incident.now)

    @classmethod
    def of_firing(cls, alert: FoundAlert, now: datetime) -> "Report":
        return cls(alert, "", TicketTimes(instant(alert["activeAt"])), now, alert.get("provider"))

    @property
    def alert_name(self) -> str:
        return (self.alert or {}).get("alertName") or ""

    @cached_property
    def text(self) -> str:
        description = _LINK.sub("", (self.alert or {}).get("description") or "")
        return " ".join(
            filter(None, [self.alert_name, _WORD_START.sub(" ", self.alert_name), description, self.context])
        )

    @cached_property
    def labels(self) -> dict[str, str]:
        alert = self.alert or {}
        labels = {"service": alert.get("service"), **(alert.get("labels") or {})}
        return {name: value for name, value in labels.items() if value}

    @cached_property
    def window(self) -> IntervalRecord:
        if since := self.times.start:
            start, end = since - timedelta(seconds=LEAD_SECONDS), since + _WINDOW
        else:
            written = self.times.created or self.now
            start, end = written - _WINDOW, written + _AFTER_WRITING
        end = min(end, self.now)
        return {"start": timestamp(start.replace(microsecond=0)), "end": timestamp(end.replace(microsecond=0))}

    def without_asides(self) -> "Report":
        """Leave out what a ticket only guesses at, or mentions as a change or as healthy. That is not its symptom."""
        clauses = [clause for clause in _CLAUSE_END.split(self.context) if not _ASIDE.search(clause)]
        return replace(self, context="\n".join(clauses))

    def count_in_text(self, words: Sequence[str]) -> int:
        return _count_words(self._searchable_text, words)

    def count_in_alert_name(self, words: Sequence[str]) -> int:
        return _count_words(_make_searchable(self.alert_name), words)

    @cached_property
    def _searchable_text(self) -> str:
        return _make_searchable(self.text)


def _make_searchable(text: str) -> str:
    return _NO_SYMPTOM.sub(" ", normalize(f"{text} {_WORD_START.sub(' ', text)}"))


def _count_words(text: str, words: Sequence[str]) -> int:
    """Count the words that begin a word of the text."""
    return sum(bool(re.search(rf"(?<![a-z0-9]){re.escape(normalize(word))}", text)) for word in words)
