"""The day on which a time of day in a ticket falls."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from ....domain.times import parse_time

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th)?(?![\d:])"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AGO = {
    "today": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "yesterday": 1,
    "今天": 0,
    "昨天": 1,
}

DAY = rf"""(?<![\w/])(?:
    \d{{4}}[-/.]\d\d?[-/.]\d\d?
    | \d\d?[-/.](?:\d\d?|{_MONTH})[-/.]\d{{4}}
    | \d\d?/\d\d?(?:/\d\d)?(?![\d/])
    | (?:{_MONTH}\ {_DAY_OF_MONTH} | {_DAY_OF_MONTH}\ (?:of\ )?{_MONTH}) (?:,?\ \d{{4}})?
    | (?:last\ )?(?:{"|".join(_WEEKDAYS)}) | last\ (?:night|week) | \w+\ days\ ago | the\ day\ before\ yesterday
    | {"|".join(map(re.escape, _DAYS_AGO))}
    | (?:\d{{4}}年)?\d\d?月\d\d?日 | 前天
)"""
"""A pattern for a day, in figures or in words. `read_day` refuses those that have two readings."""

FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
_WAS_FINE = re.compile(r"(?:^|\b(?:was|were|looked|worked|working|all|still) )(?:fine|ok|normal|healthy)\b", re.I)
_CLAUSE_END = re.compile(r"[.;!?,]\s|\n| but | and ")
_LABELLED_DAY = re.compile(rf"(?P<label>\b(?:build|version|release|tag|v):?\ ?)?(?P<day>{DAY})", FLAGS)
_OPENING_DAY = re.compile(rf"(?:^|[.;!?\n:]\s*)(?:on\ )?(?P<day>{DAY}),?\ [^.;!?,\n]*$", FLAGS)
_DATE_FIELD = re.compile(rf"^(?:incident\ )?date:\ (?P<day>{DAY})", FLAGS | re.MULTILINE)


def read_day(text: str, today: date) -> date:
    """Read a day that is not after `today` unless it gives its year. A ValueError says why it cannot be read."""
    text = text.lower()
    if text in _DAYS_AGO:
        return today - timedelta(days=_DAYS_AGO[text])
    if text in _WEEKDAYS:
        return today - timedelta(days=(today.weekday() - _WEEKDAYS.index(text)) % 7)
    if re.search(r"\d{4}", text):
        return parse_time(re.sub("[年月]", "-", text).removesuffix("日")).date()
    if not re.search(_MONTH, text):
        raise ValueError("its day is unclear")
    day = parse_time(f"{text} {today.year}").date()
    return day if day <= today else day.replace(year=today.year - 1)


def find_given_day(before: str) -> str | None:
    """Find, in the text before a time, the day that opens its sentence or that a field `Date:` gives."""
    found = _OPENING_DAY.search(before) or _DATE_FIELD.search(before)
    return found["day"] if found else None


def find_rival_days(text: str) -> Iterator[str]:
    """Find the days that a time without one might be meant on. A build's date is none, nor a day when all was well."""
    for clause in _CLAUSE_END.split(text):
        if not _WAS_FINE.search(clause):
            yield from (found["day"] for found in _LABELLED_DAY.finditer(clause) if not found["label"])


def says_all_was_well(before: str) -> bool:
    """Whether the last clause of the text before a time says that all was well."""
    return bool(_WAS_FINE.search(_CLAUSE_END.split(before)[-1]))
