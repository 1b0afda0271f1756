"""The bundled synthetic TiDB incident, diagnosed from files by the ordinary runner."""

from datetime import UTC, datetime
from pathlib import Path

from ...ledger.ledger import Ledger
from ...projections.run_types import RunView
from ...providers.base import Provider
from ...providers.evidence.files import Files
from ...runner.equipment import Equipment
from ...runner.request import DiagnosisRequest

_FOLDER = Path(__file__).parents[2] / "examples" / "tidb-incident"
_REPORT = {
    "ticket": "APID-29231",
    "context": "Orders API p99 rose from 40 ms to 900 ms.",
    "cutoff": datetime(2026, 7, 30, 10, tzinfo=UTC),
}


def bundled_providers() -> dict[str, Provider]:
    return {"clinic": Files(_FOLDER)}


def bundled_request() -> DiagnosisRequest:
    alert = {"alertName": "TiKVHighCPU", "service": "tikv", "severity": "critical", "labels": {"instance": "tikv-2"}}
    since = datetime(2026, 7, 30, 9, 15, tzinfo=UTC)
    return DiagnosisRequest(**_REPORT, alert=alert, since=since, purpose="simulation")


def is_bundled(request: DiagnosisRequest) -> bool:
    """The bundled files are evidence for this report at this cutoff, and for no other."""
    return all(getattr(request, field) == value for field, value in _REPORT.items())


def diagnose_bundled(ledger: Ledger) -> RunView:
    """The new run, as `show` gives it."""
    return Equipment(bundled_providers()).diagnose(ledger, bundled_request())


def rerun_bundled(ledger: Ledger, run: str, build: str) -> RunView:
    """A rerun of one of the incident's runs on a build, as `show` gives it."""
    return Equipment(bundled_providers()).rerun(ledger, run, build)
