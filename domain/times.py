"""Times as people type them. A time is read one way or refused with the repair; nothing is guessed.

Times inside a step are stricter, and must be RFC 3339.

Every option, parameter and form field takes these forms:

- With an offset: `2026-08-04T14:41Z`, `2026-08-04T16:41:00.000+0200`, `2026-08-04 22:41 UTC+8`.
- With a zone's name: `2026-08-04 14:41:00 UTC`, `Aug 4, 2026 4:41 PM CEST`, `2026-08-04 16:41 Europe/Berlin`.
- Unix time: `1785854460`, or `1785854460000` in milliseconds.
- A day, which starts at midnight UTC: `2026-08-04`, `4 Aug 2026`.

A time with no zone or no year, a date such as `04/08/2026`, a zone such as `CST` and a local time at which the
clocks changed are refused, with the repair.

A cutoff without a fraction includes its whole second, so a step is found at the time that is printed for it. The
`--cutoff` of a diagnosis does so for the ticket that it reads; the run records it as typed.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Any

from dateutil import parser, tz
from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from .values import instant, timestamp

ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EDT": -4, "EST": -5, "MDT": -6, "PDT": -7},
}
"""The abbreviations that have one meaning. CST, IST, BST and PST each name several zones."""

_LONGEST = 100
_LAST_MICROSECOND = 999_999
_UNREADABLE = "give a time with its zone, such as 2026-07-30T10:42:00Z, or a day, as 2026-07-30"

_UNIX_TIME = re.compile(r"@?(?P<seconds>\d{10})(?:\.(?P<fraction>\d{1,9})|(?P<milliseconds>\d{3}))?", re.ASCII)
_PLACE = re.compile(r"[ \[(](?P<name>[A-Z][a-z]+(?:/[A-Za-z_-]+){1,2})[\])]?$")
_CLOCK = re.compile(r"(?<![\d:+-])\d\d?:\d\d")
_FRACTION = re.compile(r"(?::\d\d|T\d{6})[.,]\d", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\b\d{4}(?:[-/.]\d|\d{4})")
_RESPELLINGS = (
    # An unescaped plus in a URL arrives as a space.
    (re.compile(r"(\dT[\d:.]+| \d\d:\d\d:[\d.]+) (\d\d:?\d\d)$"), r"\1+\2"),
    # People mean east by UTC+8, where dateutil follows POSIX and reads west.
    (re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)"), ""),
    # Go and JavaScript print the zone's name after its offset, which says it all.
    (re.compile(r"(:\d\d(?:\.\d+)? *[+-]\d\d:?\d\d) (?:[A-Z]{3,5}|\([A-Z ]+\))$"), r"\1"),
    # Pages for people put the zone in brackets.
    (re.compile(r"(?<=[\dM]) \(([A-Z]{3,4}|[+-][\d:]+)\)$"), r" \1"),
    # Access logs join the year and the hour with a colon.
    (re.compile(r"(/\d{4}):"), r"\1 "),
)
# What a text leaves out is taken from a default, so two defaults that differ show what is missing.
_DEFAULT = datetime.fromisoformat("2000-01-01T00:00")
_OTHER_DEFAULT = datetime.fromisoformat("2004-03-02T01:00")


def parse_time(text: str) -> datetime:
    """Read a time, and give it in UTC. A day alone starts at midnight UTC. A ValueError names the repair."""
    text = " ".join(text.split())
    if len(text) > _LONGEST:
        raise ValueError(_UNREADABLE)
    with suppress(ValueError):
        return instant(text)
    if unix := _UNIX_TIME.fullmatch(text):
        fraction = unix["fraction"] or unix["milliseconds"] or "0"
        return datetime.fromtimestamp(int(unix["seconds"]), UTC).replace(microsecond=int(fraction.ljust(6, "0")[:6]))
    try:
        return _parse_calendar_time(text).astimezone(UTC)
    except (parser.ParserError, ArithmeticError):
        raise ValueError(_UNREADABLE) from None


def parse_cutoff(text: str) -> datetime:
    """Read the last instant that a cutoff includes. One typed to the second includes all of that second.

    Times are printed to the second and recorded more finely, so a step is found at the time that is printed for it.
    """
    moment = parse_time(text)
    unix = _UNIX_TIME.fullmatch(text.strip())
    has_fraction = (unix["fraction"] or unix["milliseconds"]) if unix else _FRACTION.search(text)
    return moment if has_fraction else end_of_second(moment)


def end_of_second(moment: datetime) -> datetime:
    """Give the last instant of a whole second. A finer time stays as it is."""
    return moment if moment.microsecond else moment.replace(microsecond=_LAST_MICROSECOND)


def format_cutoff(moment: datetime) -> str:
    """Write a cutoff so that `parse_cutoff` reads the same instant from it."""
    if moment.microsecond == _LAST_MICROSECOND:
        return timestamp(moment.replace(microsecond=0))
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def _parse_calendar_time(text: str) -> datetime:
    place = _PLACE.search(text)
    text = (text[: place.start()] if place else text).upper()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    if len(_CLOCK.findall(text)) > 1:
        raise ValueError("that is more than one time; give one, such as 2026-07-30T10:42:00Z")

    moment = parser.parse(text, default=_DEFAULT, tzinfos=_find_zone)
    other = parser.parse(text, default=_OTHER_DEFAULT, tzinfos=_find_zone)
    if moment.date() != other.date() or f"{moment.year:04}" not in text:
        raise ValueError(f"it lacks the day, the month or the full year; {_UNREADABLE}")
    _check_order(text, moment)
    if moment.tzinfo:
        return moment
    if place:
        return _place_in(moment, place["name"])
    is_day_alone = moment.hour != other.hour
    if is_day_alone:
        return moment.replace(tzinfo=UTC)
    local = moment.isoformat()
    raise ValueError(f"give a time with its zone, such as {local}Z for UTC or {local}+02:00")


def _find_zone(name: str | None, offset: int | None) -> int | None:
    """Give a zone's seconds east of UTC, or None if the text has no zone."""
    if name is not None and name not in ZONE_HOURS:
        raise ValueError(f"{name} does not name one zone; give an offset such as +08:00, or a place such as Asia/Tokyo")
    if offset is None:
        return None if name is None else ZONE_HOURS[name] * 3600
    # The end of a range, as in 14:10-14:40, looks like an offset.
    is_real = timedelta(hours=-12) <= timedelta(seconds=offset) <= timedelta(hours=14) and offset % 900 == 0
    if not is_real or (name is not None and offset != ZONE_HOURS[name] * 3600):
        raise ValueError(f"no zone has that offset; {_UNREADABLE}")
    return offset


def _check_order(text: str, month_first: datetime) -> None:
    """Refuse a date such as 04/08/2026, which is April in one country and August in the next."""
    if _YEAR_FIRST.search(text):
        return
    day_first = parser.parse(text, default=_DEFAULT, tzinfos=_find_zone, dayfirst=True)
    if day_first != month_first:
        raise ValueError(f"the date can be read two ways; write {month_first.date()} or {day_first.date()}")


def _place_in(local: datetime, place: str) -> datetime:
    zone: tzinfo | None = tz.gettz(place)
    if zone is None:
        raise ValueError(f"there is no zone {place}; give an offset such as +08:00, or a place such as Asia/Tokyo")
    moment = local.replace(tzinfo=zone)
    if tz.datetime_ambiguous(moment) or not tz.datetime_exists(moment):
        raise ValueError(f"the clocks of {place} changed at that time; give its offset, such as +02:00")
    return moment


def _validate_time(value: Any) -> datetime:
    return value if isinstance(value, datetime) else parse_time(str(value))


def _validate_cutoff(value: Any) -> datetime:
    return value if isinstance(value, datetime) else parse_cutoff(str(value))


_SCHEMA = WithJsonSchema({"type": "string", "format": "date-time"})
TypedTime = Annotated[datetime, BeforeValidator(_validate_time), _SCHEMA]
"""A field that takes whatever `parse_time` reads."""
TypedCutoff = Annotated[
    datetime, BeforeValidator(_validate_cutoff), PlainSerializer(format_cutoff, when_used="json"), _SCHEMA
]
"""A field that takes whatever `parse_cutoff` reads."""
