"""Prometheus, and whatever else serves its HTTP API, such as Thanos, Mimir and VictoriaMetrics."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple

import httpx
from pydantic import Field

from ..base import Alerts, Metadata, MetricRange, Report, Request, Rules, Series, ShapeError, TerminalError
from ..http import get_json
from ..options import Endpoint, Setup
from ..report_models import ActiveAlert, AlertsReport, MetadataReport, RulesReport, SeriesReport
from ..reports import fit_report, metric_report, read_warnings
from .replicas import USUAL_LABELS, find_replica_labels, merge_alert_copies, merge_replicas

_POINT_LIMIT = 11_000
_ALERT_HISTORY = timedelta(days=7)
_ALERT_STEP_SECONDS = 60
_LOOKBACK_SECONDS = 300  # for so long after its last sample, a series still answers queries
_SERIES_SAMPLE = 100


class PrometheusOptions(Endpoint):
    """Prometheus, Thanos, Mimir or VictoriaMetrics.

    At a past cutoff, alerts are read from the `ALERTS` series.

    - A reply has `warnings` or `isPartial`: the query is `top_n_limited`, with the error `provider_partial_reply`
      and the server's reason. It rules nothing out.
    - A series is a native histogram: the same, with the advice to ask for `histogram_quantile`, `histogram_count` or
      `histogram_sum`.
    - Two servers scraped the same target: series that differ only in a replica label count once, before anything
      adds them up. A query that names the label is left alone.
    - The index lists a series that began later: a query confirms each list of series, so none from after the cutoff
      is shown.
    """

    replica_labels: tuple[Annotated[str, Field(pattern=r"^[a-zA-Z_][a-zA-Z0-9_]*$")], ...] = USUAL_LABELS
    """Labels that tell replicas apart. `replica` does not count where it is an exporter's own. Finding them costs
    one `series` request for each selector, so set `[]` where the server merges replicas itself.
    """


class _Reply(NamedTuple):
    data: Any
    warnings: list[str]

    def rows(self, key: str) -> list[Any]:
        """Thanos writes null for an empty list."""
        return self.data[key] or []


def connect(setup: Setup, options: PrometheusOptions) -> "Prometheus":
    return Prometheus(setup.client(options), options.replica_labels)


class Prometheus:
    operations = frozenset({"metric_range", "series", "rules", "metadata", "alerts"})

    def __init__(self, client: httpx.Client, replica_labels: Sequence[str] = USUAL_LABELS) -> None:
        self._client = client
        self._replica_labels = replica_labels

    def fetch(self, request: Request, timeout: float) -> Report:
        try:
            return self._answer(request, timeout)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise TerminalError("provider_bad_reply", "The reply is not Prometheus's. Check the URL.") from None

    def _answer(self, request: Request, timeout: float) -> Report:
        match request:
            case MetricRange():
                return self._read_range(request, timeout)
            case Series():
                return self._list_series(request, timeout)
            case Rules():
                return self._list_rules(request, timeout)
            case Metadata():
                return self._describe_metric(request, timeout)
            case Alerts():
                return self._list_alerts(request, timeout)
            case _:
                raise TerminalError("provider_unsupported", f"Prometheus has no {request.operation} operation.")

    def _get(self, path: str, timeout: float, params: dict[str, Any]) -> _Reply:
        reply = get_json(self._client, f"/api/v1/{path}", params, timeout)
        return _Reply(reply["data"], read_warnings(reply))

    def _read_range(self, request: MetricRange, timeout: float) -> Report:
        start, end = request.start.timestamp(), request.end.timestamp()
        replica_labels = self._find_replica_labels(request, timeout)
        params = {
            "query": merge_replicas(request.query, replica_labels),
            "start": start,
            "end": end,
            "step": request.step_seconds,
            "timeout": f"{math.ceil(timeout)}s",
        }
        try:
            reply = self._get("query_range", timeout, params)
        except TerminalError as error:
            if "exceeded maximum resolution" not in error.message:
                raise
            changed = request.model_copy(update={"step_seconds": math.ceil((end - start) / _POINT_LIMIT)})
            raise ShapeError("provider_point_limit", error.message, changed) from None
        return metric_report(request, reply.rows("result"), reply.warnings, replica_labels)

    def _find_replica_labels(self, request: MetricRange, timeout: float) -> list[str]:
        during = {"start": request.start.timestamp() - _LOOKBACK_SECONDS, "end": request.end.timestamp()}

        def sample(selector: str) -> list[dict[str, str]]:
            return self._get("series", timeout, {"match[]": selector, **during, "limit": _SERIES_SAMPLE}).data or []

        try:
            return find_replica_labels(request.query, self._replica_labels, sample)
        except TerminalError:  # a proxy may offer only queries, and a bad query gets its own error next
            return []

    def _list_series(self, request: Series, timeout: float) -> Report:
        """The index is quick but coarse (VictoriaMetrics rounds it to days), so a query confirms what it lists."""
        start, end = request.start.timestamp(), request.end.timestamp()
        indexed = self._get("series", timeout, {"match[]": request.selector, "start": start, "end": end})
        series, warnings = indexed.data or [], indexed.warnings
        if series:
            query = f"last_over_time({request.selector}[{math.ceil(end - start) + _LOOKBACK_SECONDS}s])"
            sampled = self._get("query_range", timeout, {"query": query, "start": end, "end": end, "step": 60})
            series = _keep_sampled(series, [row["metric"] for row in sampled.rows("result")])
            warnings = list(dict.fromkeys(warnings + sampled.warnings))
        body = SeriesReport(
            start=request.start, end=request.end, selector=request.selector, series=series, warnings=warnings or None
        )
        return fit_report(body)

    def _list_rules(self, request: Rules, timeout: float) -> Report:
        """Only the definitions: a rule's present state may be later than the cutoff."""
        reply = self._get("rules", timeout, {})
        rules = [
            {key: rule[key] for key in ("name", "type", "query", "health")}
            for group in reply.rows("groups")
            for rule in group["rules"] or ()
            if rule["name"] == request.name
        ]
        return fit_report(RulesReport(name=request.name, rules=rules, warnings=reply.warnings or None))

    def _describe_metric(self, request: Metadata, timeout: float) -> Report:
        reply = self._get("metadata", timeout, {"metric": request.metric})
        entries = (reply.data or {}).get(request.metric) or []
        return fit_report(MetadataReport(metric=request.metric, entries=entries, warnings=reply.warnings or None))

    def _list_alerts(self, request: Alerts, timeout: float) -> Report:
        alerts, warnings = self._read_past_alerts(request.at, timeout) if request.at else self._read_alerts(timeout)
        alerts.sort(key=lambda alert: (alert.state != "firing", alert.active_at))
        alerts = merge_alert_copies(alerts, self._replica_labels)
        return fit_report(AlertsReport(at=request.at, alerts=alerts, warnings=warnings or None))

    def _read_alerts(self, timeout: float) -> tuple[list[ActiveAlert], list[str]]:
        reply = self._get("alerts", timeout, {})
        alerts = [
            _make_alert(row["labels"], row["state"], datetime.fromisoformat(row["activeAt"]).timestamp())
            for row in reply.rows("alerts")
            if row["state"] != "inactive"
        ]
        return alerts, reply.warnings

    def _read_past_alerts(self, at: datetime, timeout: float) -> tuple[list[ActiveAlert], list[str]]:
        """From the ALERTS series. An alert began where its unbroken run of samples begins, a week back at most."""
        end = round(at.timestamp(), 3)
        params = {"query": f"ALERTS and ALERTS @ {end}", "start": end - _ALERT_HISTORY.total_seconds(), "end": end}
        reply = self._get("query_range", timeout, {**params, "step": _ALERT_STEP_SECONDS})
        alerts = [
            _make_alert(row["metric"], row["metric"]["alertstate"], _find_last_start(row["values"]))
            for row in reply.rows("result")
        ]
        return alerts, reply.warnings


def _keep_sampled(indexed: list[dict[str, str]], sampled: list[dict[str, str]]) -> list[dict[str, str]]:
    """Keep the indexed series that had a sample. They are compared by the labels that the index knows."""
    names = sorted({name for labels in indexed for name in labels})
    if not any("__name__" in labels for labels in sampled):  # a server may drop the name in a function
        names = [name for name in names if name != "__name__"]
    seen = {tuple(map(labels.get, names)) for labels in sampled}
    return [labels for labels in indexed if tuple(map(labels.get, names)) in seen]


def _find_last_start(values: list[list[Any]]) -> float:
    start = values[-1][0]
    for time, _ in reversed(values):
        if start - time > 1.5 * _ALERT_STEP_SECONDS:
            break
        start = time
    return start


def _make_alert(labels: dict[str, str], state: Any, active_at: float) -> ActiveAlert:
    labels = {name: value for name, value in labels.items() if name not in ("__name__", "alertstate")}
    return ActiveAlert(
        alert_name=labels["alertname"],
        state=state,
        active_at=datetime.fromtimestamp(int(active_at), UTC),
        labels=labels,
        service=labels.get("service"),
        severity=labels.get("severity"),
    )
