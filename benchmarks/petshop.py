"""Diagnose the PetShop incidents with the default agents, on a real Prometheus, and count what they got right.

    python benchmarks/petshop.py DIR --split train --json

The data is by Hardt, Orchard, Blöbaum, Kirschbaum and Kasiviswanathan (Amazon, arXiv 2311.04806, CC BY 4.0).
docs/accuracy.md gives the method.
"""

import argparse
import csv
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx

from causelog.ledger.ledger import Ledger
from causelog.providers.evidence.prometheus import Prometheus
from causelog.runner.equipment import Equipment
from causelog.runner.playbook.spec import load_playbooks
from causelog.runner.request import DiagnosisRequest

STEP = 300  # a row of the data sums up the five minutes from its timestamp on
HOUR = 3600 // STEP
DAY = 24 * HOUR
CASE_ROWS = 5
ORIGIN = 1_700_000_100
FAMILY = "traces_service_graph_request"

Row = dict[str, tuple[float, float, float]]
"""By service: calls, seconds spent in them, failed calls."""


@dataclass(frozen=True)
class Case:
    name: str
    service: str
    metric: str
    since: float
    cutoff: float
    cause: str | None
    """For scoring only. None in a healthy window."""

    def request(self) -> DiagnosisRequest:
        alert = {"alertName": f"{self.metric} degraded", "service": self.service}
        since, cutoff = (datetime.fromtimestamp(seconds, UTC) for seconds in (self.since, self.cutoff))
        return DiagnosisRequest(alert=alert, since=since, cutoff=cutoff, purpose="simulation")


def read_rows(path: Path) -> tuple[list[float], list[Row]]:
    services, metrics, statistics, _, *lines = csv.reader(path.read_text("utf-8-sig").splitlines())
    rows = []
    for line in lines:
        cells = dict(zip(zip(services, metrics, statistics, strict=True), line, strict=True))
        row: Row = {}
        for service in dict.fromkeys(services[1:]):
            columns = (("requests", "Sum"), ("latency", "Average"), ("availability", "Average"))
            if all(texts := [cells.get((service, *column)) for column in columns]):
                calls, latency, availability = (float(str(text)) for text in texts)
                row[service] = (calls, calls * latency, calls * max(0, 1 - availability / 100))
        rows.append(row)
    return [float(line[0]) for line in lines], rows


def read_callers(path: Path) -> dict[str, list[str]]:
    callees, *lines = csv.reader(path.read_text("utf-8-sig").splitlines())
    return {name: [line[0] for line in lines if float(line[at])] for at, name in enumerate(callees) if at}


def lay_out(scenario: Path, split: str) -> tuple[dict[int, Row], list[Case]]:
    """One timeline, by row number: the healthy data, then for each incident a healthy day, an empty hour and itself."""
    healthy_file = scenario / "noissue" / "metrics.csv"
    healthy = read_rows(healthy_file)[1] if healthy_file.exists() else []
    timeline, cases = dict(enumerate(healthy)), []
    for folder in sorted(path.parent for path in (scenario / split).glob("*/target.json")):
        answer = json.loads((folder / "target.json").read_bytes())
        target, (times, rows) = answer["target"], read_rows(folder / "metrics.csv")
        first = max(timeline, default=0) + DAY + 2 * HOUR
        timeline |= dict(enumerate(healthy[-DAY:], first - HOUR - DAY)) | dict(enumerate(rows, first))
        since, cutoff = _start(first) + target["timestamp"] - times[0], _start(first + len(rows))
        name = f"{scenario.name}/{folder.name}"
        cases.append(Case(name, target["node"], target["metric"], since, cutoff, answer["root_cause"]["node"]))
    symptoms = sorted({(case.service, case.metric) for case in cases})
    for first in range(DAY, len(healthy) - CASE_ROWS + 1, HOUR):
        since, cutoff = _start(first) + 1.5 * STEP, _start(first + CASE_ROWS)
        cases += [Case(f"{scenario.name}/healthy_{first}", *symptom, since, cutoff, None) for symptom in symptoms]
    return timeline, cases


def _start(number: int) -> int:
    return ORIGIN + number * STEP


def open_metrics(timeline: Mapping[int, Row], callers: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Service graph counters. The data has no traffic by caller, so each edge carries all of its callee's calls."""
    for service in sorted({service for row in timeline.values() for service in row}):
        server = f"server={json.dumps(service)}"
        series = {
            f"{FAMILY}_server_seconds_count{{{server}}}": 0,
            f"{FAMILY}_server_seconds_sum{{{server}}}": 1,
            f"{FAMILY}_failed_total{{{server}}}": 2,
            **{f"{FAMILY}_total{{client={json.dumps(one)},{server}}}": 0 for one in callers.get(service) or ["user"]},
        }
        for name, column in series.items():
            total = 0.0
            for number, row in timeline.items():
                if number - 1 not in timeline:
                    yield f"{name} {total} {_start(number)}\n"
                for half in (1, 2):  # rate() needs two samples within a step
                    total += row[service][column] / 2 if service in row else 0
                    yield f"{name} {total} {_start(number) + half * STEP // 2}\n"
    yield "# EOF\n"


@contextmanager
def prometheus_with(lines: Iterable[str], folder: Path) -> Iterator[httpx.Client]:
    with (folder / "history.om").open("w") as history:
        history.writelines(lines)
    (folder / "prometheus.yml").write_text("{}")
    backfill = [
        "promtool",
        "tsdb",
        "create-blocks-from",
        "openmetrics",
        "--max-block-duration=2000h",
        "history.om",
        "data",
    ]
    subprocess.run(backfill, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    # A distribution's build defaults to the system's configuration and data, so both are named.
    own = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    serve = ["prometheus", *own, "--storage.tsdb.retention.time=100y", "--log.level=error"]
    with (
        subprocess.Popen(serve, cwd=folder) as server,
        httpx.Client(base_url=f"http://{address}", trust_env=False) as client,
    ):
        try:
            while not _is_ready(client):
                if server.poll() is not None:
                    sys.exit("Prometheus did not start.")
                time.sleep(0.1)
            yield client
        finally:
            server.kill()


def _is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/-/ready").is_success
    return False


def verdict_of(run: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """The primary scenario's status, and the service that its mechanism names."""
    scenario = run["scenarios"][0] if run["scenarios"] else {}
    decision = scenario.get("decision") or {}
    blamed = [claim["entity"] for claim in decision.get("observations", ()) if claim["role"] == "mechanism"]
    named = blamed and decision.get("mechanism")
    return scenario.get("status"), blamed[0].get("instance") or blamed[0]["component"] if named else None


def score(timeline: Mapping[int, Row], callers: Mapping[str, Sequence[str]], cases: Sequence[Case]) -> Counter[str]:
    counts = Counter[str]()
    # The shipped playbooks, told only the resolution of this data.
    playbooks = [book.model_copy(update={"step_seconds": STEP, "rate_seconds": STEP}) for book in load_playbooks()]
    with (
        tempfile.TemporaryDirectory() as folder,
        prometheus_with(open_metrics(timeline, callers), Path(folder)) as client,
        Ledger(f"{folder}/ledger.db") as ledger,
    ):
        equipment = Equipment({"prometheus": Prometheus(client)}, playbooks=playbooks)
        for case in cases:
            status, blamed = verdict_of(equipment.diagnose(ledger, case.request()))
            confirmed, right = status == "confirmed", blamed == case.cause
            if case.cause is None:
                counts.update(healthyCases=1, healthyConfirmed=confirmed)
            else:
                counts.update(cases=1, top1=right, confirmed=confirmed, confirmedWrong=confirmed and not right)
            print(f"{case.name} {case.metric}: {status}, {blamed or 'nothing named'}", file=sys.stderr)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description="Diagnose the PetShop incidents with the default agents.")
    parser.add_argument("folder", metavar="DIR", type=Path, help="the data set, or one of its scenario folders")
    parser.add_argument("--split", default="train")
    parser.add_argument("--json", action="store_true", help="print the counts as one JSON object")
    options = parser.parse_args()
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        parser.error("prometheus and promtool must be on PATH. Install the package prometheus.")
    scenarios = [graph.parent for graph in sorted(options.folder.glob("**/graph.csv"))]
    scenarios = [scenario for scenario in scenarios if any((scenario / options.split).glob("*/target.json"))]
    if not scenarios:
        parser.error(f"{options.folder} holds no SCENARIO/graph.csv beside {options.split}/ISSUE/target.json.")
    counts = Counter[str]()
    for scenario in scenarios:
        timeline, cases = lay_out(scenario, options.split)
        counts += score(timeline, read_callers(scenario / "graph.csv"), cases)
    names = ("cases", "top1", "confirmed", "confirmedWrong", "healthyCases", "healthyConfirmed")
    figures = {name: int(counts[name]) for name in names}
    print(json.dumps(figures) if options.json else "\n".join(f"{name:17}{count}" for name, count in figures.items()))


if __name__ == "__main__":
    main()
