"""The families of request metrics, and the PromQL that reads a service from whichever of them it has.

Each query labels its rows `service`, or `client` and `server`. Of two families that know a service, the earlier
answers, so a service's own view comes before its callers'. When it stops reporting, theirs takes over.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..execution.names import CLUSTER_DOMAIN, NAMESPACE_PREFIX, POD_SUFFIX


@dataclass(frozen=True)
class NameLabel:
    """A label that holds a service's name, and what stands around the name there."""

    label: str
    before: str = ""
    after: str = ""

    @property
    def matcher(self) -> str:
        pattern = f"{self.before}($instance){self.after}" if self.before or self.after else "$instance"
        return f'{self.label}=~"{pattern}"'

    @property
    def pattern(self) -> str:
        """A regular expression for the label's value, whose group `name` is the service."""
        return f"{self.before}(?P<name>.+?){self.after}"

    def read(self, value: str) -> str:
        """Give the service that a value of the label names."""
        found = re.fullmatch(self.pattern, value)
        return found["name"] if found else value

    def copy_to(self, label: str, query: str) -> str:
        return f'label_replace({query}, "{label}", "$name", "{self.label}", "{self.pattern}")'


@dataclass(frozen=True)
class Family:
    """One exporter's request metrics."""

    id: str
    server: NameLabel
    timer: str
    """The summary or histogram of durations, without `_sum` or `_count`."""
    failed: str
    """What a failed request has: a matcher or, with no `=`, a counter of its own."""
    client: NameLabel | None = None
    counter: str | None = None
    """The counter of requests, where it is not the timer's count."""
    only: str = ""
    per_second: int = 1
    aliases: tuple[str, ...] = ()
    """Other labels by which an alert may name the service."""
    namespaced: bool = True
    """False where the series' namespace is that of the call's other end."""

    @property
    def requests(self) -> str:
        return self.counter or f"{self.timer}_count"

    @property
    def selector(self) -> str:
        return f"{self.requests}{{{self.only}}}" if self.only else self.requests

    def latency(self) -> str:
        seconds = self._sum_by_service(f"{self.timer}_sum")
        scale = f" / {self.per_second}" if self.per_second != 1 else ""
        return self._name_service(f"{seconds}{scale} / ({self._sum_by_service(f'{self.timer}_count')} > 0)")

    def errors(self) -> str:
        has_matcher = "=" in self.failed
        total = self._sum_by_service(self.requests if has_matcher else f"{self.timer}_count")
        failed = self._sum_by_service(self.requests, self.failed) if has_matcher else self._sum_by_service(self.failed)
        # A service has no series of failures until it first fails.
        return self._name_service(f"100 * ({failed} or 0 * {total}) / ({total} > 0)")

    def calls(self) -> str:
        return self._name_service(self._sum_by_service(f"{self.timer}_count"))

    def edges_from(self) -> str | None:
        return self._sum_by_edge(self.client, self.client) if self.client else None

    def edges_to(self) -> str | None:
        return self._sum_by_edge(self.client, self.server) if self.client else None

    def _rate(self, metric: str, *matchers: str) -> str:
        return f"rate({metric}{{{','.join(filter(None, [*matchers, self.only]))}}}[$rate])"

    def _sum_by_service(self, metric: str, matcher: str = "") -> str:
        return f"sum by ({self.server.label}) ({self._rate(metric, self.server.matcher, matcher)})"

    def _name_service(self, query: str) -> str:
        return f"max by (service) ({self.server.copy_to('service', query)})"

    def _sum_by_edge(self, client: NameLabel, chosen: NameLabel) -> str:
        rate = self._rate(self.requests, chosen.matcher, f'{client.label}!="unknown"')
        return f"sum by (client, server) ({self.server.copy_to('server', client.copy_to('client', rate))})"


_JOB = NameLabel("job", before=NAMESPACE_PREFIX)
_OTEL_FAILED = 'http_response_status_code=~"5..|"'
_OTEL_PEER = NameLabel("server_address", after=CLUSTER_DOMAIN)
_SPRING_PEER = NameLabel("client_name", after=CLUSTER_DOMAIN)


def _istio(reporter: str) -> Family:
    return Family(
        f"istio-{reporter}",
        NameLabel("destination_workload"),
        "istio_request_duration_milliseconds",
        'response_code=~"5..|0"',
        client=NameLabel("source_workload"),
        counter="istio_requests_total",
        only=f'reporter="{reporter}"',
        per_second=1000,
        aliases=("destination_service_name", "destination_canonical_service", "destination_service", "destination_app"),
        namespaced=reporter == "destination",
    )


def _otel_server(family_id: str, service: NameLabel, only: str) -> Family:
    return Family(family_id, service, "http_server_request_duration_seconds", _OTEL_FAILED, only=only)


def _otel_client(family_id: str, client: NameLabel, only: str) -> Family:
    timer = "http_client_request_duration_seconds"
    return Family(family_id, _OTEL_PEER, timer, _OTEL_FAILED, client, only=only, namespaced=False)


def _spring_server(family_id: str, service: NameLabel, only: str) -> Family:
    return Family(family_id, service, "http_server_requests_seconds", 'status=~"5.."', only=only)


def _spring_client(family_id: str, client: NameLabel, only: str) -> Family:
    failed = 'status=~"5..|IO_ERROR|CLIENT_ERROR"'
    return Family(family_id, _SPRING_PEER, "http_client_requests_seconds", failed, client, only=only, namespaced=False)


FAMILIES = (
    Family(
        "service-graph",
        NameLabel("server"),
        "traces_service_graph_request_server_seconds",
        "traces_service_graph_request_failed_total",
        client=NameLabel("client"),
        counter="traces_service_graph_request_total",
    ),
    _istio("destination"),
    _otel_server("otel", NameLabel("service_name"), 'service_name!=""'),
    _otel_server("otel-job", _JOB, 'service_name=""'),
    _spring_server("micrometer", NameLabel("application"), 'application!=""'),
    _spring_server("micrometer-job", _JOB, 'application=""'),
    Family(
        "nginx-controller",
        NameLabel("controller_pod", after=POD_SUFFIX),
        "nginx_ingress_controller_request_duration_seconds",
        'status=~"5.."',
        counter="nginx_ingress_controller_requests",
        namespaced=False,
    ),
    _istio("source"),
    Family(
        "nginx",
        NameLabel("service"),
        "nginx_ingress_controller_request_duration_seconds",
        'status=~"5.."',
        client=NameLabel("controller_pod", after=POD_SUFFIX),
        counter="nginx_ingress_controller_requests",
        aliases=("ingress", "host"),
        namespaced=False,
    ),
    _otel_client("otel-client", NameLabel("service_name"), 'service_name!=""'),
    _otel_client("otel-client-job", _JOB, 'service_name=""'),
    _spring_client("micrometer-client", NameLabel("application"), 'application!=""'),
    _spring_client("micrometer-client-job", _JOB, 'application=""'),
)

REQUEST_QUERIES: dict[str, Callable[[Family], str | None]] = {
    "$latency": Family.latency,
    "$errors": Family.errors,
    "$calls": Family.calls,
    "$edges_from": Family.edges_from,
    "$edges_to": Family.edges_to,
}
"""What a playbook may write in place of a query."""


def expand(template: str, families: Sequence[Family] = FAMILIES) -> str:
    """Write out a query such as `$latency` for these families. Any other template stays as it is."""
    if not (build := REQUEST_QUERIES.get(template)):
        return template
    # Where no family has callers, the first one's query comes back empty and so records the gap.
    parts = [part for family in families if (part := build(family))] or [build(FAMILIES[0]) or ""]
    return " or ".join(parts)
