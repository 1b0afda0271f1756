"""When a ticket says that the trouble began. Only a time with its zone counts: anything less would be a guess."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from ..execution.scope import MAX_LOOKBACK

_STAMP = -1
_DAY = r"\d{4}[-/]\d\d[-/]\d\d"
_TIME = re.compile(
    rf"""(?P<stamp>\bCreated:\ |\bComment\ of\ )?
    (?:\b(?P<onset>since|from|between|began|started|starting)\ )?(?:\b(?P<at>at|around|about|on)\ ){{0,2}}
    (?<![\d:+-])(?:(?P<day>{_DAY})(?:T|,?\ (?:at\ )?))?
    (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?\ ?
    (?:(?:UTC|GMT)\ ?(?P<named>[+-]\d\d?(?::?\d\d)?)|Z|UTC|GMT|(?P<offset>[+-]\d\d:?\d\d))(?!\w|:\d)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_IN_WORDS = re.compile(
    rf"\b(?:yesterday|ago|(?:mon|tues|wednes|thurs|fri|satur|sun)day|{_MONTH}\.? \d\d?|\d\d? {_MONTH}|\d\d?/\d\d?)\b",
    re.IGNORECASE,
)


class _Mention(NamedTuple):
    time: datetime
    cue: int
    """2 after a word such as "since", 1 after one such as "at"; _STAMP where it only says when the text was written."""


def reported_start(text: str, now: datetime) -> datetime | None:
    """The first time with the strongest cue or, with no cue, the earliest of the week that leads up to the latest."""
    mentions = [one for one in _mentions(text, now) if one.time <= now and one.cue != _STAMP]
    if not mentions:
        return None
    if (cued := max(mentions, key=lambda one: one.cue)).cue:
        return cued.time
    latest = max(one.time for one in mentions)
    return min(one.time for one in mentions if latest - one.time <= MAX_LOOKBACK)


def written_at(text: str, now: datetime) -> datetime | None:
    """When a ticket from Jira was created. Its trouble began before that."""
    return next((one.time for one in _mentions(text, now) if one.cue == _STAMP and one.time <= now), None)


def _mentions(text: str, now: datetime) -> Iterator[_Mention]:
    text = " ".join(text.split())
    rest = _TIME.sub(" ", text)
    days, vague = set(re.findall(_DAY, rest)), _DAY_IN_WORDS.search(rest)
    only_day = min(days) if len(days) == 1 and not vague else None
    written = now  # or the last full time before this one, such as a comment's own
    for found in _TIME.finditer(text):
        cue = _STAMP if found["stamp"] else 2 if found["onset"] else 1 if found["at"] else 0
        with suppress(ValueError, OverflowError):
            if _is_range(found):
                continue
            if found["day"]:
                yield _Mention(time := _on(found["day"], found), cue)
                written = min(time, now)
            elif cue > 0 and only_day:
                yield _Mention(_on(only_day, found), cue)
            elif cue > 0 and not (days or vague):
                time = _on(f"{written.astimezone(_zone(found)):%Y-%m-%d}", found)
                yield _Mention(time - timedelta(days=time > written), cue)


def _is_range(found: re.Match[str]) -> bool:
    """09:10-09:30 looks like a time with an offset, and is one only in the full form with its T or its seconds."""
    full = found["day"] and (found["second"] or f"{found['day']}T" in found[0].upper())
    return (found["offset"] or "").startswith("-") and ":" in found["offset"] and not full


def _on(day: str, found: re.Match[str]) -> datetime:
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    midnight = datetime.fromisoformat(day.replace("/", "-"))
    time = midnight.replace(hour=hour, minute=minute, second=second, tzinfo=_zone(found)).astimezone(UTC)
    if time.year < 2000:
        raise ValueError("a placeholder, such as the epoch")
    return time


def _zone(found: re.Match[str]) -> timezone:
    offset = (found["named"] or found["offset"] or "+0").replace(":", "")
    hours, minutes = (offset[1:-2], offset[-2:]) if len(offset) > 3 else (offset[1:], "0")
    size = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-size if offset[0] == "-" else size)
