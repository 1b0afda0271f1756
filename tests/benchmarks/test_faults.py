"""The short form of `make faults`: one round on each store. Then each check is shown to be able to fail."""

import importlib
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from causelog.store.database import connect

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files as only Linux can")

UNGUARD = {
    "sqlite": "DROP TRIGGER causelog_events_no_update",
    "postgres": "DROP TRIGGER causelog_events_no_update ON causelog_events",
}


@pytest.fixture
def faults(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("faults")


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_nothing_is_lost_under_faults_and_a_loss_would_show(faults, store, tmp_path):
    with faults.RIGS[store](tmp_path / store, Random(1)) as rig:
        rig.start()
        events = faults.storm(rig, rounds=1)
        assert [fault for check in faults.CHECKS.values() for fault in check(rig, events)] == []
        assert set(rig.load.refusals) == {"no answer", "queue full", "store unavailable"}

        last = next(event for event in reversed(events) if event["arrival"] == "api")
        without = [event for event in events if event is not last]
        assert "is lost" in next(faults.step_faults(rig, without))
        assert "2 times" in next(faults.step_faults(rig, [*events, last]))
        assert list(faults.feed_faults(rig, without))
        for arrival, check in [("otlp", "trace_faults"), ("gateway", "outbox_faults"), ("hook", "outbox_faults")]:
            call = next(e for e in events if e["arrival"] == arrival and e["body"]["step"]["type"] == "tool_call")
            assert list(getattr(faults, check)(rig, [event for event in events if event is not call]))
            assert list(getattr(faults, check)(rig, [*events, call]))
        with closing(connect(rig.db)) as database, database.locked() as connection:
            connection.query(UNGUARD[store])
            connection.query("UPDATE causelog_events SET body = ? WHERE position = ?", [b"{}", last["position"]])
        assert list(faults.verify_faults(rig, events)) and list(faults.replay_faults(rig, events))
