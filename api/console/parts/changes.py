"""What changed between a refused packet and the one that followed it."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, pairwise, zip_longest
from typing import Any

import orjson

from ....domain.contract.packet import MAX_CLAIMS
from ....domain.text import clip
from ....projections.timeline import TimelineStep
from ..opened_run import OpenedRun

_ENVELOPE = ("type", "run", "scenario", "id", "at", "producer", "usage", "meta")
_MOST_CHANGES = 50
_LONGEST_VALUE = 600


@dataclass(frozen=True)
class Change:
    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Repair:
    refused: TimelineStep
    following: TimelineStep
    changes: list[Change]
    has_more: bool


def find_repair(run: OpenedRun, packets: list[TimelineStep], chosen: int) -> Repair | None:
    """Set a refused packet beside the next one, or a packet beside the refused one before it."""
    pairs = [pair for pair in pairwise(packets) if pair[0]["violations"] and chosen in (s["step"] for s in pair)]
    if not pairs:
        return None
    refused, following = pairs[-1]
    changes = list(islice(_compare("", _decision_of(run, refused), _decision_of(run, following)), _MOST_CHANGES + 1))
    return Repair(refused, following, changes[:_MOST_CHANGES], has_more=len(changes) > _MOST_CHANGES)


def _decision_of(run: OpenedRun, packet: TimelineStep) -> dict[str, Any]:
    return {name: value for name, value in run.event_of(packet["step"]).step.items() if name not in _ENVELOPE}


def _compare(path: str, before: Any, after: Any) -> Iterator[Change]:
    if type(before) is dict and type(after) is dict:
        for name in before | after:
            yield from _compare(f"{path}.{name}" if path else name, before.get(name), after.get(name))
    elif type(before) is list and type(after) is list:
        yield from _compare_lists(path, before[:MAX_CLAIMS], after[:MAX_CLAIMS])
    elif before != after:
        yield Change(path, _write(before), _write(after))


def _compare_lists(path: str, before: list[Any], after: list[Any]) -> Iterator[Change]:
    """Pair the items up first, so that taking one out does not show as a change to all that follow."""
    keys = [[orjson.dumps(item, option=orjson.OPT_SORT_KEYS) for item in side] for side in (before, after)]
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, keys[0], keys[1]).get_opcodes():
        for old, new in zip_longest(range(old_start, old_end), range(new_start, new_end)):
            yield from _compare(
                f"{path}[{new if old is None else old}]",
                None if old is None else before[old],
                None if new is None else after[new],
            )


def _write(value: Any) -> str | None:
    if value is None:
        return None
    if type(value) is list:
        return clip("\n".join(filter(None, map(_write, value))), _LONGEST_VALUE) or None
    if type(value) is dict and "refs" in value and "statement" in value:  # a whole claim is known by its statement
        return _write(value["statement"])
    return clip(value if type(value) is str else orjson.dumps(value).decode(), _LONGEST_VALUE)
