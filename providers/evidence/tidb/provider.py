"""A TiDB cluster: metrics from its Prometheus, TopSQL from ng-monitoring, slow queries from the Dashboard or logs."""

import math
from functools import partial
from pathlib import Path
from typing import Self

import httpx
from pydantic import Field, model_validator

from ...base import Provider, Report, Request, SlowQuery, TerminalError, TopSql
from ...http import expecting, get_json
from ...options import Endpoint, Options, Setup
from ..prometheus import PrometheusOptions, connect
from .login import DashboardLogin
from .names import resolve
from .slow_query import listed_statements, logged_statements, slow_query_report
from .top_sql import fetch_top_sql


class TidbOptions(Options):
    prometheus: PrometheusOptions | None = None
    ng_monitoring: Endpoint | None = None
    dashboard: Endpoint | None = None
    slow_logs: dict[str, str] = Field(default_factory=dict)  # instance = file

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not (self.prometheus or self.ng_monitoring or self.dashboard or self.slow_logs):
            raise ValueError("give at least one of prometheus, ng_monitoring, dashboard and slow_logs")
        return self


class Tidb:
    """Each operation has one source, fixed here: a failure never falls back to another."""

    def __init__(self, setup: Setup) -> None:
        options = setup.options(TidbOptions)
        self._metrics: Provider | None = options.prometheus and connect(setup, options.prometheus)
        self._dashboard = options.dashboard and _dashboard(setup, options.dashboard)
        self._top_sql = setup.client(options.ng_monitoring) if options.ng_monitoring else self._dashboard
        self._top_sql_path = "/topsql/v1" if options.ng_monitoring else "/topsql"
        self._logs: list[tuple[str | None, Path]] = [(key, setup.path(name)) for key, name in options.slow_logs.items()]
        offered = {"top_sql": self._top_sql, "slow_query": self._logs or self._dashboard}
        own = frozenset(operation for operation, source in offered.items() if source)
        self.operations = own | self._metrics.operations if self._metrics else own

    def fetch(self, request: Request, timeout: float) -> Report:
        with expecting("TiDB"):
            match request:
                case TopSql() if self._top_sql:
                    return self._summary(self._top_sql, request, timeout)
                case SlowQuery() if self._logs:
                    return slow_query_report(request, logged_statements(request, self._logs))
                case SlowQuery() if self._dashboard:
                    get = partial(get_json, self._dashboard, "/slow_query/list", timeout=timeout)
                    return slow_query_report(request, listed_statements(request, get))
                case _ if self._metrics:
                    return self._metrics.fetch(request, timeout)
                case _:
                    raise TerminalError("provider_unsupported", f"No source of {request.operation} is configured.")

    def _summary(self, client: httpx.Client, request: TopSql, timeout: float) -> Report:
        """An unknown instance gets an empty success, so its address is looked up first."""
        during = {"start": math.floor(request.start.timestamp()), "end": math.floor(request.end.timestamp())}
        instances = get_json(client, f"{self._top_sql_path}/instances", during, timeout)["data"] or []
        addresses = [one["instance"] for one in instances if one["instance_type"] == request.component]
        get = partial(get_json, client, f"{self._top_sql_path}/summary", timeout=timeout)
        return fetch_top_sql(request, resolve(request.instance, addresses), get)


def _dashboard(setup: Setup, endpoint: Endpoint) -> httpx.Client:
    api = endpoint.url.removesuffix("/api").removesuffix("/dashboard") + "/dashboard/api"
    return setup.client(endpoint.model_copy(update={"url": api}), partial(DashboardLogin, api))
