"""Reports and steps as a model is shown them."""

import json
from collections.abc import Mapping
from typing import Any

from ...domain.values import Json
from ...providers.reports import iso, thin_out
from ..agents import Result

_ENVELOPE = ("type", "run", "id", "at", "producer", "usage")
_SIZES = (120, 60, 30, 16, 8, 4, 2)  # the items kept of each list, tried in turn


def strip_envelope(step: Mapping[str, Any]) -> Json:
    return {key: value for key, value in step.items() if key not in _ENVELOPE}


def describe_result(result: Result, characters: int) -> Json:
    view = {"queryId": result.query_id, "operation": result.operation, "status": result.status}
    view |= {"ref": result.ref, "error": result.error, "report": result.report}
    if result.report and result.operation != "tools":  # a tool cannot be called from half of its schema
        view["report"] = _fit(result.report, characters)
    return {key: value for key, value in view.items() if value is not None}


def _fit(report: Json, characters: int) -> Json:
    """The ledger keeps the whole report. What the model does not see is counted, so it cannot pass for absent."""
    for size in _SIZES:
        view = _cut(report, size, characters // 2)
        if len(json.dumps(view, ensure_ascii=False, separators=(",", ":"))) <= characters:
            return view
    return {"kind": report.get("kind"), "notShown": "the whole report, which is too large"}


def _cut(value: Any, size: int, characters: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= characters else f"{value[:characters]}… [the rest is not shown]"
    if not isinstance(value, dict):
        return value
    view, hidden = {}, {}
    for key, item in value.items():
        if not isinstance(item, list):
            view[key] = _cut(item, size, characters)
            continue
        if key == "points":  # models misread Unix times
            view[key] = [[iso(time), number] for time, number in thin_out(item, size)]
        else:
            view[key] = [_cut(row, size, characters) for row in item[:size]]
        if len(view[key]) < len(item):
            hidden[key] = len(item) - len(view[key])
    return view | {"notShown": hidden} if hidden else view
