"""Prometheus, and whatever else serves its HTTP API."""

import math
from datetime import datetime, timedelta
from typing import Any

import httpx

from ..base import Alerts, Metadata, MetricRange, Report, Request, Rules, Series, ShapeError, TerminalError
from ..http import get_json
from ..reports import iso, listing, metric_report

_POINT_LIMIT = 11_000
_ALERT_HISTORY = timedelta(days=7)
_ALERT_STEP_SECONDS = 60


class Prometheus:
    operations = frozenset({"metric_range", "series", "rules", "metadata", "alerts"})

    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def fetch(self, request: Request, timeout: float) -> Report:
        try:
            return self._answer(request, timeout)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise TerminalError("provider_bad_reply", "The reply is not Prometheus's. Check the URL.") from None

    def _answer(self, request: Request, timeout: float) -> Report:
        match request:
            case MetricRange():
                return self._range(request, timeout)
            case Series():
                return self._series(request, timeout)
            case Rules():
                return self._rules(request, timeout)
            case Metadata(metric=metric):
                entries = self._get("metadata", timeout, {"metric": metric})["data"].get(metric, [])
                return listing({"kind": "metadata", "metric": metric}, "entries", entries)
            case Alerts(at=at):
                alerts = self._alerts_at(at, timeout) if at else self._alerts_now(timeout)
                alerts.sort(key=lambda alert: (alert["state"] != "firing", alert["activeAt"]))
                return listing({"kind": "alerts", "at": at and iso(at.timestamp())}, "alerts", alerts)
            case _:
                raise TerminalError("provider_unsupported", f"Prometheus has no {request.operation} operation.")

    def _get(self, path: str, timeout: float, params: dict[str, Any]) -> Any:
        return get_json(self._client, f"/api/v1/{path}", params, timeout)

    def _range(self, request: MetricRange, timeout: float) -> Report:
        start, end = request.start.timestamp(), request.end.timestamp()
        params = {"query": request.query, "start": start, "end": end, "step": request.step_seconds}
        try:
            reply = self._get("query_range", timeout, {**params, "timeout": f"{math.ceil(timeout)}s"})
        except TerminalError as error:
            if "exceeded maximum resolution" not in error.message:
                raise
            changed = request.model_copy(update={"step_seconds": math.ceil((end - start) / _POINT_LIMIT)})
            raise ShapeError("provider_point_limit", error.message, changed) from None
        return metric_report(request, reply["data"]["result"], reply.get("warnings", ()))

    def _series(self, request: Series, timeout: float) -> Report:
        params = {"match[]": request.selector, "start": request.start.timestamp(), "end": request.end.timestamp()}
        asked = request.as_json()
        head = {"kind": asked.pop("operation"), **asked}
        return listing(head, "series", [dict(labels) for labels in self._get("series", timeout, params)["data"]])

    def _rules(self, request: Rules, timeout: float) -> Report:
        """Only the definitions: a rule's present state may be later than the cutoff."""
        groups = self._get("rules", timeout, {})["data"]["groups"]
        rules = [rule for group in groups for rule in group["rules"] if rule["name"] == request.name]
        rows = [{key: rule[key] for key in ("name", "type", "query", "health")} for rule in rules]
        return listing({"kind": "rules", "name": request.name}, "rules", rows)

    def _alerts_now(self, timeout: float) -> list[dict[str, Any]]:
        return [
            _alert(alert["labels"], alert["state"], datetime.fromisoformat(alert["activeAt"]).timestamp())
            for alert in self._get("alerts", timeout, {})["data"]["alerts"]
        ]

    def _alerts_at(self, at: datetime, timeout: float) -> list[dict[str, Any]]:
        """From the ALERTS series. An alert began where its unbroken run of samples begins, a week back at most."""
        end = round(at.timestamp(), 3)
        query = f"ALERTS and ALERTS @ {end}"
        params = {"query": query, "start": end - _ALERT_HISTORY.total_seconds(), "end": end}
        rows = self._get("query_range", timeout, {**params, "step": _ALERT_STEP_SECONDS})["data"]["result"]
        return [_alert(row["metric"], row["metric"]["alertstate"], _last_run_start(row["values"])) for row in rows]


def _last_run_start(values: list[list[Any]]) -> float:
    start = values[-1][0]
    for time, _ in reversed(values):
        if start - time > 1.5 * _ALERT_STEP_SECONDS:
            break
        start = time
    return start


def _alert(labels: dict[str, str], state: str, active_at: float) -> dict[str, Any]:
    labels = {name: value for name, value in labels.items() if name not in ("__name__", "alertstate")}
    named = {key: labels[key] for key in ("service", "severity") if key in labels}
    return {
        "alertName": labels["alertname"],
        "state": state,
        "activeAt": iso(int(active_at)),
        "labels": labels,
        **named,
    }
