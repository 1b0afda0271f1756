"""PingCAP Clinic. It has no published API, so the default routes follow public clients and can be changed."""

from functools import partial
from typing import Any

from pydantic import Field

from ..base import MetricRange, ProviderError, Report, Request, ShapeError, SlowQuery, TerminalError, TopSql
from ..http import expecting, get_json
from ..options import Endpoint, Options, Setup
from ..reports import metric_report, read_warnings
from .tidb.slow_query import fetch_listed_statements, make_slow_query_report
from .tidb.top_sql import fetch_top_sql


class Routes(Options):
    metric_range: str = "/clinic/api/v1/data/metrics"
    top_sql: str = "/ngm/api/v1/topsql/summary"
    slow_query: str = "/ngm/api/v1/slow_query/list"


class ClinicOptions(Endpoint):
    """PingCAP's Clinic.

    Clinic publishes no query API. The default routes and headers follow public client code, and were tested against
    a fake only. Expect to adjust them.

    The ids are sent as `X-OrgID`, `X-Org-Id`, `X-ClusterID` and `X-Cluster-Id`, with `X-OrgType: cloud`; `headers`
    overrides any of them. `instances` maps a name in the metrics to its address in TopSQL. If Clinic refuses a range
    for its number of samples, the runner asks once for the later half.
    """

    org_id: str
    cluster_id: str
    routes: Routes = Routes()
    instances: dict[str, str] = Field(default_factory=dict)  # an instance's name in the metrics = its address in TopSQL


class Clinic:
    operations = frozenset(Routes.model_fields)

    def __init__(self, setup: Setup) -> None:
        options = self._options = setup.options(ClinicOptions)
        # The metrics route and the two others spell the same ids differently.
        ids = dict.fromkeys(("x-orgid", "x-org-id"), options.org_id)
        ids |= dict.fromkeys(("x-clusterid", "x-cluster-id"), options.cluster_id)
        headers = {"x-orgtype": "cloud", **ids, **{name.lower(): value for name, value in options.headers.items()}}
        self._client = setup.client(options.model_copy(update={"headers": headers}))

    def fetch(self, request: Request, timeout: float) -> Report:
        routes, get = self._options.routes, partial(self._get, timeout)
        with expecting("Clinic"):
            match request:
                case MetricRange():
                    return self._range(request, timeout)
                case TopSql():
                    address = self._options.instances.get(request.instance, request.instance)
                    return fetch_top_sql(request, address, partial(get, routes.top_sql))
                case SlowQuery():
                    return make_slow_query_report(
                        request, fetch_listed_statements(request, partial(get, routes.slow_query))
                    )
                case _:
                    raise TerminalError("provider_unsupported", f"Clinic has no {request.operation} operation.")

    def _get(self, timeout: float, route: str, params: dict[str, Any]) -> Any:
        return get_json(self._client, route, params, timeout)

    def _range(self, request: MetricRange, timeout: float) -> Report:
        start, end = int(request.start.timestamp()), int(request.end.timestamp())
        params = {"query": request.query, "start": start, "end": end, "step": request.step_seconds}
        try:
            reply = self._get(timeout, self._options.routes.metric_range, params)
        except ProviderError as error:
            if "-search.maxSamplesPerQuery" not in error.message:
                raise
            later_half = request.model_copy(update={"start": request.end - (request.end - request.start) / 2})
            raise ShapeError("provider_sample_limit", error.message, later_half) from None
        return metric_report(request, reply["data"]["result"] or [], read_warnings(reply))
