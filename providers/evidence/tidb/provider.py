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
from .slow_query import fetch_listed_statements, make_slow_query_report, read_logged_statements
from .top_sql import fetch_top_sql


class TidbOptions(Options):
    r"""A TiDB cluster. Give the sources that you have: a TiDB playbook needs metrics and TopSQL in one provider.

    **Instances.** A route may name an instance by its address, its host, its pod (`tikv-2` for
    `tikv-2.peer.svc:20160`) or TiKV's status port (`:20180` for `:20160`). A name that fits no instance, or several,
    is an error.

    **TopSQL.** Digests are ranked by their CPU within the range, summed over plans. A point is the cores used in the
    bucket that ends at its time. `others` holds the CPU of everything not listed: it counts toward a share, and is
    never a workload. TopSQL is pushed once a minute, so a bucket that ends in the last 90 seconds before the cutoff
    is not read.

    **Slow Query.** A statement counts if it ran at any moment of the range. TiDB logs it when it finishes, so the
    provider looks up to an hour past the range, and never past the cutoff. Each record has its digest, SQL (masked,
    then cut to 1,500 characters), instance, connection, transaction and execution interval. A query may choose up to
    twelve more fields:

    - Planning: `Parse_time`, `Compile_time`, `Optimize_time`, `Wait_TS`, `Index_names`, `Stats`, `Plan_digest`\*.
    - Reading: `Cop_time`, `Process_time`, `Wait_time`, `Cop_proc_max`, `Cop_wait_max`, `Cop_proc_addr`,
      `Cop_wait_addr`, `Request_count`, `Process_keys`, `Total_keys`, `Rocksdb_key_skipped_count`,
      `Rocksdb_block_read_byte`, `Result_rows`\*.
    - Committing: `Prewrite_time`, `Commit_time`, `Get_commit_ts_time`, `Write_keys`, `Write_size`,
      `Prewrite_region`, `IsExplicitTxn`\*.
    - Waiting: `LockKeys_time`, `Resolve_lock_time`, `Local_latch_wait_time`, `Backoff_time`, `Commit_backoff_time`,
      `Backoff_types`, `Exec_retry_time`, `Txn_retry`, `Write_sql_response_total`.
    - Other: `Mem_max`, `Disk_max`, `DB`, `Succ`, `Is_internal`.

    \* From a log file only. Users, client hosts and plans never leave the provider.

    `Prev_stmt` is reported only on the COMMIT record that holds it. It gets a `linkKey`, which proving an identity
    needs, only if that record has a real transaction id or a connection id. Nothing is inferred from neighbouring
    records.

    The Dashboard searches all of a statement for each word of `text`, and returns its first 1,000 bytes. A sign-in
    that fails because the Dashboard cannot reach TiDB is reported as that, and tried again.

    A log is read in one pass for each query, in bounded memory. Rotated and compressed logs are not read. A damaged
    or cut-off record, or a full page of 500 from the API, makes the report `top_n_limited`, so it proves no absence.
    """

    prometheus: PrometheusOptions | None = None
    """For metrics. It has the keys of a Prometheus provider."""
    ng_monitoring: Endpoint | None = None
    """For TopSQL, which must be switched on in the cluster."""
    dashboard: Endpoint | None = None
    """For TopSQL and slow queries, where `ng_monitoring` or `slow_logs` is not given."""
    slow_logs: dict[str, str] = Field(default_factory=dict)  # instance = file
    """The path of each instance's slow log, by its address."""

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
                    return make_slow_query_report(request, read_logged_statements(request, self._logs))
                case SlowQuery() if self._dashboard:
                    get = partial(get_json, self._dashboard, "/slow_query/list", timeout=timeout)
                    return make_slow_query_report(request, fetch_listed_statements(request, get))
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
