import csv
import json
import random
import subprocess
import sys
from pathlib import Path

from support.servers import program

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "petshop.py"
SERVICES = ["front", "search", "pay"]


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def metrics(path, delays):
    """One row for each of `delays`: the seconds that a service, and so `front`, lost."""
    noise = random.Random(1)
    kinds = [("latency", "Average"), ("requests", "Sum"), ("availability", "Average")]
    columns = [("microservice", "metric", "statistic", "unix_timestamp")]
    columns += [(service, *kind, "") for service in SERVICES for kind in kinds]
    rows = [list(row) for row in zip(*columns, strict=True)]
    for number, delay in enumerate(delays):
        added = {**delay, "front": sum(delay.values())}
        cells = [(0.1 + noise.uniform(0, 0.01) + added.get(service, 0), 600, 100) for service in SERVICES]
        rows.append([1_600_000_020 + 300 * number, *(cell for three in cells for cell in three)])
    write(path / "metrics.csv", rows)


def test_the_benchmark_counts_right_and_wrong_answers_in_any_split_and_scenario(tmp_path):
    program("promtool", "prometheus")
    scenario = tmp_path / "synthetic"
    write(scenario / "graph.csv", [["", *SERVICES], ["front", 0, 1, 1], ["search", 0, 0, 0], ["pay", 0, 0, 0]])
    metrics(scenario / "noissue", [{}] * 305)
    for number, (slowed, label) in enumerate([("pay", "pay"), ("search", "search"), ("pay", "search")]):
        folder = scenario / "any" / f"issue_{number}"
        metrics(folder, [{}, {}, {slowed: 0.5}, {slowed: 0.5}, {}])
        target = {"node": "front", "metric": "latency", "agg": "Average", "timestamp": 1_600_000_020 + 590}
        (folder / "target.json").write_text(json.dumps({"target": target, "root_cause": {"node": label}}))
    done = subprocess.run(
        [sys.executable, SCRIPT, tmp_path, "--split", "any", "--json"], capture_output=True, check=True
    )
    counts = {"cases": 3, "top1": 2, "confirmed": 3, "confirmedWrong": 1, "healthyCases": 2, "healthyConfirmed": 0}
    assert json.loads(done.stdout) == counts
