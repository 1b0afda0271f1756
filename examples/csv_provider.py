"""An example provider: metrics from a CSV export with the columns time, metric, value, and any labels.

It works as a command (`python csv_provider.py export.csv`) and as a plug-in (the entry point is `build`).
To attach your own system, replace `_samples` with a call to it.
"""

# In a checkout, the type checker knows the package only by its folders.
# pyright: reportMissingImports=false

import csv
import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from causelog.providers.base import MetricRange, ProviderError, Report, Request, TerminalError
from causelog.providers.options import Options, Setup
from causelog.providers.promql import selectors
from causelog.providers.reports import metric_report
from causelog.providers.saved_metrics import passes


class CsvMetrics:
    operations = frozenset({"metric_range"})

    def __init__(self, path: Path) -> None:
        self._path = path

    def fetch(self, request: Request, timeout: float) -> Report:
        assert isinstance(request, MetricRange)  # a provider is sent only its own operations
        asked = selectors(request.query)
        if [selector.text for selector in asked] != [request.query.strip()]:
            raise TerminalError("provider_bad_request", 'Ask for one metric, such as load{instance="web-1"}.')
        series: dict[frozenset[tuple[str, str]], list[tuple[float, float]]] = {}
        for metric, labels, time, value in self._samples():
            if metric == asked[0].metric and passes(labels, asked[0].matchers):
                series.setdefault(frozenset(labels.items()), []).append((time, value))
        # metric_report keeps to the range, summarizes the baseline and bounds the size.
        return metric_report(request, [{"metric": sorted(key), "values": sorted(one)} for key, one in series.items()])

    def _samples(self) -> Iterator[tuple[str, dict[str, str], float, float]]:
        try:
            with self._path.open(encoding="utf-8-sig", newline="") as file:
                for row in csv.DictReader(file):
                    metric, time, value = row.pop("metric"), datetime.fromisoformat(row.pop("time")), row.pop("value")
                    if time.tzinfo is None:
                        raise ValueError(f"{time} has no offset")
                    yield metric, row, time.timestamp(), float(value)
        except (OSError, KeyError, TypeError, ValueError) as error:
            message = f"{self._path.name} needs the columns time (RFC 3339), metric and value: {error}"
            raise TerminalError("provider_bad_reply", message) from None


class CsvOptions(Options):
    path: str


def build(setup: Setup) -> CsvMetrics:
    return CsvMetrics(setup.path(setup.options(CsvOptions).path))


def main() -> None:
    call = json.load(sys.stdin)
    try:
        report = CsvMetrics(Path(sys.argv[1])).fetch(MetricRange(**call["request"]), call["timeoutSeconds"])
        print(json.dumps({"report": report.body, "coverage": report.coverage}))
    except ProviderError as error:
        print(json.dumps({"error": {"code": error.code, "message": error.message}}))


if __name__ == "__main__":
    main()
