"""Dates, clock times and zones, as both answers and evidence write them."""

import re
from datetime import date
from typing import NamedTuple

DAY_SECONDS = 86400
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
# Hours east of UTC. Some abbreviations name several zones.
_ZONES = {
    "Z UTC GMT WET": (0,),
    "CET BST WEST MEZ": (1,),
    "CEST EET MESZ": (2,),
    "EEST MSK IDT": (3,),
    "IST": (5.5, 2, 1),
    "SGT HKT 北京时间": (8,),
    "JST KST 日本時間": (9,),
    "AEST": (10,),
    "AEDT": (11,),
    "BRT": (-3,),
    "EDT": (-4,),
    "ET": (-4, -5),
    "EST CDT": (-5,),
    "CST": (-6, 8),
    "MDT": (-6,),
    "MST PDT": (-7,),
    "PT": (-7, -8),
    "PST": (-8,),
}
_OFFSETS = {
    name: tuple(int(hour * 3600) for hour in hours) for names, hours in _ZONES.items() for name in names.split()
}
ZONE = rf"(?:(?:UTC|GMT) ?[+−-]\d\d?(?::?\d\d)?|(?:{'|'.join(_OFFSETS)})(?![A-Za-z]))"

DATE = re.compile(
    r"(?=[\dJFMASOND])(?<![\dA-Za-z])(?:"
    r"(?P<year>\d{4})[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)(?!\d)日?"
    r"|(?P<month_cjk>\d\d?)月(?P<day_cjk>\d\d?)日"
    rf"|(?P<day_first>\d\d?)(?:st|nd|rd|th|\.)?[ /-](?P<name_second>{MONTH})(?:,?[ /-](?P<year_third>20\d\d))?"
    rf"|(?P<name_first>{MONTH})\.? {{1,2}}(?P<day_second>\d\d?)(?:st|nd|rd|th)?(?![\d:])(?:,? (?P<year_last>20\d\d))?)"
)
CLOCK = re.compile(
    r"(?=\d)(?:(?<![\dA-SU-Za-z.:])|(?<=/\d{4}:)|(?<=[a-z]:))(?P<hour>[01]?\d|2[0-3])"
    r"(?:[:时時点]|(?<=\d\d)h(?=\d\d\b))(?P<minute>[0-5]\d)"
    r"(?:[:分](?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}+)(?!:))?秒?|分)?(?!\d|:\d)"
    r"(?: ?(?P<half>[AaPp])\.?[Mm]\b)?"
    r"(?: 20\d\d(?= [+-]\d{4}))?"  # Git puts the year between the time and its zone.
    # In `09:10-09:18` the minus is a dash.
    rf"(?: ?(?P<zone>{ZONE}|\+[01]\d:?[034][05]|-[01]\d[03]0(?!\d)|(?<=:\d\d:\d\d)-[01]\d:[03]0(?!:)"
    r"|(?<=\d{3})-[01]\d:[03]0(?!:)))?"
)


class Day(NamedTuple):
    year: int | None
    month: int
    day: int

    def agrees(self, other: "Day") -> bool:
        return self[1:] == other[1:] and (self.year is None or other.year in (None, self.year))

    def midnight(self) -> int | None:
        """The epoch time at which it begins in UTC. None without a year, or if there is no such day."""
        try:
            return (date(self.year or 0, self.month, self.day) - date(1970, 1, 1)).days * DAY_SECONDS
        except ValueError:
            return None


class Clock(NamedTuple):
    second: float  # of the day, as written
    precision: float  # in seconds
    offsets: tuple[int, ...]  # of its zone; empty if it names none


def day_of(match: re.Match[str]) -> Day:
    name = match["name_first"] or match["name_second"]
    month = _MONTHS.index(name[:3].lower()) + 1 if name else int(match["month"] or match["month_cjk"])
    year = match["year"] or match["year_third"] or match["year_last"]
    day = match["day"] or match["day_cjk"] or match["day_first"] or match["day_second"]
    return Day(int(year) if year else None, month, int(day))


def day_at(epoch: float) -> Day:
    day = date.fromordinal(date(1970, 1, 1).toordinal() + int(epoch // DAY_SECONDS))
    return Day(day.year, day.month, day.day)


def clock_of(match: re.Match[str]) -> Clock:
    hour, minute, second, fraction, half, zone = match.groups()
    hours = int(hour) % 12 + (12 if half in "Pp" else 0) if half else int(hour)
    seconds = (
        hours * 3600 + int(minute) * 60 + int(second or 0) + (int(fraction) / 10 ** len(fraction) if fraction else 0)
    )
    precision = 10 ** -len(fraction) if fraction else 1 if second else 60
    return Clock(seconds, precision, offsets_of(zone) if zone else ())


def offsets_of(zone: str) -> tuple[int, ...]:
    if zone in _OFFSETS:
        return _OFFSETS[zone]
    sign, hours, minutes = re.findall(r"([+−-])(\d\d?)(?::?(\d\d))?$", zone)[0]
    return ((1 if sign == "+" else -1) * (int(hours) * 3600 + int(minutes or 0) * 60),)
