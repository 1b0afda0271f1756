"""When a ticket says that the trouble began. A time is read one way or reported as unread, never guessed.

`--since` overrides the ticket. A start with no single reading is reported as a gap, and the last hour is diagnosed.
These wordings give these starts:

- `2026-07-30T09:25Z`, `Jul 30 5:25 PM UTC+8`, `11:25 CEST yesterday`, `09:25-09:40 UTC`: that time.
- `since 09:25 UTC`: the last such time before the ticket was written, or before the cutoff.
- `started 20 minutes ago`: counted from the same moment.
- Several times: the first after a word such as "since", else the first after one such as "at", else the earliest
  within a week of the latest.
- `09:25` with no zone, `09:25 CST`, `07/06/2026`, a time beside another day that it may be on, or one past the
  cutoff: unread.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import IntEnum

from ....domain.times import parse_time
from ...execution.scope import MAX_LOOKBACK
from .ticket_days import DAY, FLAGS, find_given_day, find_rival_days, read_day, says_all_was_well

_CONTEXT_CHARACTERS = 200
_CLOCK = r"\d\d?(?:[:h]\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d(?=\ ?(?:[ap]m|utc|gmt))|(?=\ ?[ap]\.?m\b))"
_MERIDIEM = r"[ap]\.?m\b\.?"
_ZONE_NAME = r"(?:utc|gmt|z|(?-i:[A-Z]{1,3}[TK]|[A-Z][a-z]+(?:/[A-Za-z_]+){1,2}))\b"
_RANGE_END = rf"\ ?(?:-|~|to|and|until)\ ?(?P<end>{_CLOCK})\ ?(?P<end_meridiem>{_MERIDIEM})?"
_TIME = re.compile(
    rf"""(?:(?P<day>{DAY})(?:T|:|,?\ ?(?:(?:at|from|since|around|about)\ )*) | (?<![\w:.+/-]))
    (?P<clock>{_CLOCK})(?!\d)\ ?(?P<meridiem>{_MERIDIEM})?
    (?:{_RANGE_END}(?=\ ?\(?(?:{_ZONE_NAME}|\+\d)))?
    (?:\ ?[(\[]?(?P<zone>
        (?:utc|gmt)\ ?[+-]\ ?(?!(?<=-\ )\d\d?:|\d\d?:\d\d\ ?(?:utc|gmt))\d\d?(?::?\d\d)?
        | {_ZONE_NAME}
        | [+-]\d\d:?\d\d
    )(?!\w|:\d)[)\]]?)?
    (?:,?\ (?:on\ )?(?P<later_day>{DAY})(?!T?\d|,?\ \d\d?:))?""",
    FLAGS,
)
_AGO = re.compile(
    r"""\b(?:(?:began|started|since|starting)\ (?:about\ |around\ |~)?(?=\w+\ ?\w+\ ago)|for\ the\ (?:last|past)\ )
    (?P<count>\d{1,4}|an?)\ ?(?P<unit>min|hour|hr|h\b|m\b)""",
    FLAGS,
)
_UNIX = re.compile(r"\bsince\ (?P<seconds>\d{10}(?:\d{3})?)\b", FLAGS)
_VAGUE = re.compile(rf"\b(?:since|began|started)\ (?:on\ |at\ )?(?:{DAY}|noon|midnight|lunch|\d{{1,4}}z?\b)", FLAGS)
_STAMP_CUE = re.compile(r"\b(?:Created:|Comment of) $")
_HEDGES = r"(?:(?:at|around|about|approx\w*\.?|roughly|on|~) ?)*"
_ONSET_CUE = re.compile(
    rf"(?:\b(?:since|from|between|began|started|starting|onset|start(?: time)?):? |从){_HEDGES}$", re.I
)
_MOMENT_CUE = re.compile(r"\b(?:at|around|about|on) ~?$", re.IGNORECASE)
_END_CUE = re.compile(rf"\b(?:until|till|to|(?:ended|recovered|resolved)) {_HEDGES}$", re.IGNORECASE)


class Cue(IntEnum):
    """What the words before a time say of it. The highest is the likeliest start."""

    STAMP = 0
    """When the text was written."""
    NO_START = 1
    """When the trouble ended, or all was well."""
    NONE = 2
    MOMENT = 3
    ONSET = 4


@dataclass(frozen=True)
class TicketTimes:
    start: datetime | None = None
    unread: str | None = None
    """The words that seem to give the start, but have no single reading."""
    created: datetime | None = None
    """When a ticket from Jira was written. Its trouble began before that."""


@dataclass(frozen=True)
class _Mention:
    words: str
    cue: Cue
    time: datetime | None


def read_ticket_times(text: str, now: datetime) -> TicketTimes:
    """Take the first time with the strongest cue or, with no cue, the earliest within a week of the latest."""
    text = _tidy(text)
    mentions = list(_find_clock_times(text, now))
    created = next((one.time for one in mentions if one.cue == Cue.STAMP), None)
    mentions += _find_other_times(text, created or now)
    cue = max((one.cue for one in mentions), default=Cue.STAMP)
    if cue < Cue.NONE:
        return TicketTimes(created=created)
    candidates = [one for one in mentions if one.cue == cue]
    times = [one.time for one in candidates if one.time]
    if cue == Cue.NONE and times:
        latest = max(times)
        return TicketTimes(min(time for time in times if latest - time <= MAX_LOOKBACK), created=created)
    first = candidates[0]
    return TicketTimes(first.time, None if first.time else first.words, created)


def _tidy(text: str) -> str:
    """Undo what editors and chat programs do to spaces and dashes."""
    text = re.sub(r"[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text))
    return re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", text)


def _find_clock_times(text: str, now: datetime) -> Iterator[_Mention]:
    one_line = text.replace("\n", " ")
    rivals = set(find_rival_days(_TIME.sub(" ", text)))
    written = now
    for found in _TIME.finditer(one_line):
        before = text[max(0, found.start() - _CONTEXT_CHARACTERS) : found.start()]
        cue = _find_cue(before, one_line[found.start() : found.start("clock")])
        day = found["day"] or found["later_day"] or find_given_day(before)
        try:
            time = _read_time(found, day, rivals, now if cue == Cue.STAMP else written)
        except (ValueError, OverflowError):
            time = None
        if time and (time > now or time.year < 2000):  # the epoch is a placeholder
            time = None
        if time and cue == Cue.STAMP:
            written = time
        yield _Mention(found[0].strip(), cue, time)


def _find_other_times(text: str, written: datetime) -> Iterator[_Mention]:
    for found in _AGO.finditer(text):
        count = int(found["count"]) if found["count"].isdigit() else 1
        minutes = count * (60 if found["unit"].lower().startswith("h") else 1)
        yield _Mention(found[0], Cue.ONSET, written - timedelta(minutes=minutes))
    for found in _UNIX.finditer(text):
        time = parse_time(found["seconds"])
        yield _Mention(found[0], Cue.ONSET, time if time <= written else None)
    for found in _VAGUE.finditer(_TIME.sub("…", text.replace("\n", " "))):
        yield _Mention(found[0], Cue.MOMENT, None)


def _find_cue(before: str, between_day_and_clock: str) -> Cue:
    words = before.replace("\n", " ")
    if _STAMP_CUE.search(words):
        return Cue.STAMP
    if _ONSET_CUE.search(words) or _ONSET_CUE.search(between_day_and_clock):
        return Cue.ONSET
    was_fine = says_all_was_well(before)
    if _END_CUE.search(words):
        return Cue.ONSET if was_fine else Cue.NO_START
    if was_fine:
        return Cue.NO_START
    return Cue.MOMENT if _MOMENT_CUE.search(words) or _MOMENT_CUE.search(between_day_and_clock) else Cue.NONE


def _read_time(found: re.Match[str], day: str | None, rivals: set[str], written: datetime) -> datetime:
    """With no day, it is the last such time before the text was written, unless the text speaks of another day."""
    clock, zone = _spell_clock(found), _spell_zone(found)
    today = _find_today(zone, written)
    if day:
        return parse_time(f"{read_day(day, today)} {clock} {zone}")
    likeliest = today if parse_time(f"{today} {clock} {zone}") <= written else today - timedelta(days=1)
    if any(read_day(rival, today) != likeliest for rival in rivals):
        raise ValueError("the text speaks of another day")
    return parse_time(f"{likeliest} {clock} {zone}")


def _find_today(zone: str, written: datetime) -> date:
    """Find the writer's own date, which east or west of Greenwich may not be that of UTC."""
    days = (written.date() + timedelta(days=shift) for shift in (1, 0, -1))
    return next(day for day in days if parse_time(f"{day} 00:00 {zone}") <= written)


def _spell_clock(found: re.Match[str]) -> str:
    hour, *rest = re.split(r"[:hH.]", found["clock"], maxsplit=1)
    meridiem = found["meridiem"] or found["end_meridiem"] or ""
    if found["end_meridiem"] and not found["meridiem"]:
        end_hour = re.split(r"\D", found["end"])[0]
        if int(hour) % 12 > int(end_hour) % 12:
            raise ValueError("the range crosses noon or midnight")
    minutes = re.split(r"[.,]", rest[0])[0] if rest else "00"
    return f"{hour}:{minutes} {meridiem.replace('.', '')}".strip()


def _spell_zone(found: re.Match[str]) -> str:
    zone = found["zone"]
    if not zone:
        raise ValueError("it has no zone")
    is_full_form = found["day"] and (found["clock"].count(":") == 2 or "T" in found[0].upper())
    if re.fullmatch(r"-\d\d:\d\d", zone) and not is_full_form:
        raise ValueError("09:10-09:30 may be a range or an offset")
    if re.search(r"[+-] ", zone) and re.match(r" [a-z]", found.string[found.end() :]):
        raise ValueError('"UTC - 5 users" may be an offset or a count')
    return zone.replace(" ", "")
