"""Figures and times in statements. Each is one sample of a report, so that a reader can find it there."""

from datetime import UTC, datetime
from decimal import Decimal


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def number(value: float) -> str:
    """Write three significant digits, or a whole number, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{Decimal(f'{value + 0.0:.3g}'):f}"


def amount(value: float, unit: str) -> str:
    return f"{number(value)}{unit}" if not unit or unit.startswith("%") else f"{number(value)} {unit}"


def at_time(seconds: float) -> str:
    return f"at {moment(seconds):%H:%M} UTC"


def between(start: float, end: float) -> str:
    first, last = moment(start), moment(end)
    if start == end:
        return f"at {first:%H:%M} UTC on {first:%Y-%m-%d}"
    if first.date() == last.date():
        return f"between {first:%H:%M} and {last:%H:%M} UTC on {first:%Y-%m-%d}"
    return f"between {first:%Y-%m-%d %H:%M} UTC and {last:%Y-%m-%d %H:%M} UTC"


def fill_in(text: str, instance: str, culprit: str = "") -> str:
    """Put names into a playbook's sentence."""
    return text.replace("$instance", instance).replace("$culprit", culprit)
