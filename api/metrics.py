"""What /metrics reports. No label holds a sender's text."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from ..domain.errors import UserError
from ..domain.tokens import Token
from ..ledger.integrity.seals import read_latest_seal
from ..ledger.ledger import Ledger
from ..store.tables.queue import DiagnosisQueue
from ..store.tables.stamps import read_statuses
from ..workers.follower import Follower
from ..workers.host import Host
from ..workers.witnessing import WitnessWorker

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, float("inf"))


class Metrics(Collector):
    """Counted on the event loop in plain dicts, which costs a request far less than locked metrics would."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.process: int | None = None
        """Where several processes share a port, the number that tells this one's series from the others'."""
        self.hosts: Sequence[Host] = ()
        self.scrapers: dict[bytes, Token] = {}
        """The tokens that have read these metrics, by a hash of their secret."""
        self.steps: Counter[str] = Counter(dict.fromkeys(("accepted", "rejected", "duplicate", "unrecorded"), 0))
        self._requests: Counter[tuple[str, int]] = Counter({("/v1/steps", 503): 0})  # a rate needs the zero
        self._buckets: dict[str, list[int]] = defaultdict(lambda: [0] * len(_BUCKETS))
        self._seconds: dict[str, float] = defaultdict(float)
        self._usage = ProcessCollector(registry=None)
        self._registry = CollectorRegistry()
        self._registry.register(self)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests[route, status] += 1
        self._seconds[route] += seconds
        self._buckets[route][bisect_left(_BUCKETS, seconds)] += 1

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        for metric in (*self._of_causelog(), *self._usage.collect()):
            if self.process is not None:
                label = {"process": str(self.process)}
                metric.samples = [sample._replace(labels=sample.labels | label) for sample in metric.samples]
            yield metric

    def _of_causelog(self) -> Iterator[Metric]:
        yield from self._of_requests()
        yield from self._of_workers()
        writer = self._ledger.writer
        yield GaugeMetricFamily("causelog_write_queue_bytes", "Bytes that wait for a commit.", writer.queued_bytes)
        locked = writer.appender.locked_seconds
        yield CounterMetricFamily("causelog_append_lock_seconds", "Time for which the append lock was held.", locked)
        try:
            stored = list(self._of_store())
        except UserError:
            stored = []
        yield GaugeMetricFamily("causelog_store_up", "1 if the store answered this scrape.", bool(stored))
        yield from stored

    def _of_requests(self) -> Iterator[Metric]:
        requests = CounterMetricFamily("causelog_http_requests", "Requests answered.", labels=["route", "status"])
        for (route, status), count in list(self._requests.items()):
            requests.add_metric([route, str(status)], count)
        seconds = HistogramMetricFamily("causelog_http_request_seconds", "Time to the reply's head.", labels=["route"])
        for route, counts in list(self._buckets.items()):
            bounds = [str(bound).replace("inf", "+Inf") for bound in _BUCKETS]
            seconds.add_metric([route], list(zip(bounds, accumulate(counts), strict=True)), self._seconds[route])
        steps = CounterMetricFamily("causelog_steps", "Steps received over HTTP.", labels=["verdict"])
        for verdict, count in list(self.steps.items()):
            steps.add_metric([verdict], count)
        failed = sum(count for (_, status), count in list(self._requests.items()) if status == 500)
        errors = CounterMetricFamily("causelog_server_errors", "Requests answered with a 500.", failed)
        return iter((requests, seconds, steps, errors))

    def _of_workers(self) -> Iterator[Metric]:
        leading = GaugeMetricFamily("causelog_worker_leading", "1 where this replica runs it.", labels=["worker"])
        failures = CounterMetricFamily("causelog_worker_failures", "Ticks that failed.", labels=["worker"])
        for host in self.hosts:
            leading.add_metric([host.worker.name], host.lease.held)
            failures.add_metric([host.worker.name], host.failures)
        followers = [host.worker for host in self.hosts if host.lease.held and isinstance(host.worker, Follower)]
        owed = sum(follower.backlog.count_failing() for follower in followers)
        failing = GaugeMetricFamily("causelog_deliveries_failing", "Deliveries whose last try here failed.", owed)
        return iter((leading, failures, failing))

    def _of_store(self) -> Iterator[Metric]:
        database = self._ledger.database
        seal, waiting = read_latest_seal(database), DiagnosisQueue(database).size()
        yield GaugeMetricFamily("causelog_log_events", "Events in the log.", self._ledger.size())
        yield GaugeMetricFamily("causelog_sealed_events", "Events under the latest seal.", seal.size if seal else 0)
        yield GaugeMetricFamily("causelog_queued_diagnoses", "Diagnoses that wait for a runner.", waiting)
        yield from self._of_witnesses()

    def _of_witnesses(self) -> Iterator[Metric]:
        """Counts only the witnesses that are configured, so that one that was removed raises no alert."""
        configured = {host.worker.witness_name for host in self.hosts if isinstance(host.worker, WitnessWorker)}
        statuses = [status for name, status in read_statuses(self._ledger.database).items() if name in configured]
        refusing = sum(status.refused_at is not None for status in statuses)
        failing = sum(status.problem is not None for status in statuses) - refusing
        yield GaugeMetricFamily("causelog_witnesses_refusing", "Witnesses that refuse the log as a fork.", refusing)
        yield GaugeMetricFamily("causelog_witnesses_failing", "Other witnesses whose last try gave no stamp.", failing)
