"""Sums across runs: bounded failures, rejections, answers and usage, grouped as the reader asks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta

from ..domain.errors import UserError
from ..projections.entries import TALLIES as TALLIES
from ..projections.entries import Entry, Labels, Tally, label_run, split_by_code
from ..projections.filters import NONE, RunFilter, tag_value
from ..store.tables import totals
from ..store.tables.catching_up import catch_up_totals
from .ledger import Ledger
from .search import bring_up_to_date, scan_summaries

Total = dict[str, str | int | float | None]
"""A row of sums. Its columns depend on the question: see `list_columns`."""

_Runs = tuple[int, list[Entry]]
"""How many runs, and the entries that they have together. Each has every one of them."""
_Group = tuple[str, ...]

_DAYS = ("day", "month")


def parse_keys(name: str, by: str | None) -> list[str]:
    tally = TALLIES[name]
    keys = list(dict.fromkeys(key.strip() for key in (by or tally.default).split(",")))
    if not set(keys) <= set(tally.keys):
        raise UserError(f"Group by one or more of these, with commas between: {', '.join(tally.keys)}.")
    return keys


def list_columns(name: str, by: str | None) -> list[str]:
    return [*parse_keys(name, by), *TALLIES[name].sums, "runs"]


def sum_tally(ledger: Ledger, name: str, only: RunFilter, by: str | None = None) -> list[Total]:
    """Sum one of `TALLIES` by some of its keys, largest first."""
    return _sum_by(ledger, name, only, parse_keys(name, by))


def sum_all(ledger: Ledger, name: str, only: RunFilter) -> Total:
    """Sum one of `TALLIES` into one row."""
    nothing: Total = dict.fromkeys((*TALLIES[name].sums, "runs"), 0)
    return next(iter(_sum_by(ledger, name, only, [])), nothing)


def _sum_by(ledger: Ledger, name: str, only: RunFilter, keys: Sequence[str]) -> list[Total]:
    is_kept = _is_in_running_totals(TALLIES[name], only, keys) and bring_up_to_date(ledger, catch_up_totals)
    found = _read_totals(ledger, name, only, keys) if is_kept else _read_runs(ledger, name, only)
    return _add_up(TALLIES[name], found, only, keys)


def _is_in_running_totals(tally: Tally, only: RunFilter, keys: Sequence[str]) -> bool:
    """Whether the running totals have all that a question groups and filters by."""
    filters = {field for field, labels in tally.filters.items() if totals.KEPT_LABELS.issuperset(labels)}
    given = {field for field in RunFilter.model_fields if getattr(only, field) not in (None, "")}
    is_whole_days = all(bound.astimezone(UTC).time() == time.min for bound in (only.since, only.until) if bound)
    return is_whole_days and given <= {*filters, "build", "since", "until"} and {*keys} <= {*totals.KEPT_LABELS, *_DAYS}


def _read_totals(ledger: Ledger, name: str, only: RunFilter, keys: Sequence[str]) -> Iterator[_Runs]:
    by_day = only.since or only.until or any(key in _DAYS for key in keys)
    days = (_write_day(only.since) or "0001-01-01", _write_day(only.until) or "9999-99-99")
    for group in totals.read_groups(ledger.database, name, days if by_day else None):
        build = group.entries[0].labels["build"]
        if not only.build or tag_value(only.build) == tag_value(build or NONE):
            yield group.runs, _relabel(group.entries, {"day": group.day, "month": group.day[:7]})


def _write_day(bound: datetime | None) -> str | None:
    return bound and bound.astimezone(UTC).date().isoformat()


def _read_runs(ledger: Ledger, name: str, only: RunFilter) -> Iterator[_Runs]:
    for summary in scan_summaries(ledger, only.model_copy(update={"counted_in": only.counted_in or name})):
        yield 1, _relabel(TALLIES[name].list_all(summary), label_run(summary))


def _relabel(entries: Iterable[Entry], more: Labels) -> list[Entry]:
    return [Entry({**more, **labels}, amounts) for labels, amounts in entries]


def _add_up(tally: Tally, found: Iterable[_Runs], only: RunFilter, keys: Sequence[str]) -> list[Total]:
    """Labels that differ only in case are one, as they are to a filter."""
    sums: defaultdict[_Group, dict[str, float]] = defaultdict(lambda: dict.fromkeys(tally.sums, 0))
    spellings: dict[_Group, list[str]] = {}
    runs: Counter[_Group] = Counter()
    for count, entries in found:
        asked = [entry for entry in entries if tally.is_asked_for(entry.labels, only)]
        if "code" in keys:
            asked = [one for entry in asked for one in split_by_code(entry, only)]
        groups: set[_Group] = set()
        for labels, amounts in asked:
            spelling = [labels[key] or "" for key in keys]
            group = tuple(text if key == "run" else tag_value(text) for key, text in zip(keys, spelling, strict=True))
            groups.add(group)
            spellings[group] = min(spellings.get(group, spelling), spelling)
            for field, amount in amounts.items():
                sums[group][field] = round(sums[group][field] + amount, 9)
        runs.update(dict.fromkeys(groups, count))

    def write_row(group: _Group) -> Total:
        labels = {key: text or None for key, text in zip(keys, spellings[group], strict=True)}
        return {**labels, **sums[group], "runs": runs[group]}

    return [write_row(group) for group in sorted(sums, key=lambda group: (-sums[group][tally.sums[0]], group))]


def filter_behind(name: str, only: RunFilter, row: Total) -> RunFilter:
    """Give the filter that lists exactly the runs behind a row of sums. A row by `run` names its run itself."""
    narrowed: dict[str, object] = {"counted_in": name}
    for key in row.keys() & set(TALLIES[name].keys) - {"run", *_DAYS}:
        field = {"failures": "failure", "rejections": "violation"}[name] if key == "code" else key
        narrowed[field] = row[key] or NONE
    if period := row.get("day") or row.get("month"):
        since, until = _span_of(str(period))
        narrowed |= {"since": max(since, only.since or since), "until": min(until, only.until or until)}
    return only.model_copy(update=narrowed)


def _span_of(period: str) -> tuple[datetime, datetime]:
    """Give the start of a day or a month, and the start of the next."""
    is_month = period.count("-") == 1
    start = datetime.combine(date.fromisoformat(f"{period}-01" if is_month else period), time.min, UTC)
    try:
        return start, (start + timedelta(days=31)).replace(day=1) if is_month else start + timedelta(days=1)
    except OverflowError:  # a sender may give any year
        return start, datetime.max.replace(tzinfo=UTC)
