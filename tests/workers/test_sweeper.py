from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from causelog.domain.principal import OPERATOR, Principal
from causelog.domain.values import timestamp
from causelog.workers.sweeper import Sweeper, SweeperSettings

WINDOW = {"start": "2024-03-01T10:00:00Z", "end": "2024-03-01T10:10:00Z"}
FACT = {"statement": "tikv-2 used 7 cores.", "refs": ["scenarios/s1/compact/cpu.json"]}


def later(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


def begin(ledger, deadlines=(600,), sender=OPERATOR, producer="theirs", arrival="process"):
    """A run whose first scenario has handed off one fact."""
    route = {"type": "route", "role": "cpu", "entity": {"component": "tikv"}, "timeWindow": WINDOW, "provider": "p"}
    steps = [{"type": "run", "ticket": "OPS-1", "producer": {"name": producer}}]
    steps += [{**route, "scenario": f"s{n}", "deadline": timestamp(later(s))} for n, s in enumerate(deadlines, 1)]
    if deadlines:
        handoff = {"round": 1, "timeWindow": WINDOW, "lifecycle": "partial", "summary": "CPU.", "facts": [FACT]}
        early = {"scenario": "s1", "at": WINDOW["end"]}
        steps += [{"type": "question", "question": "Why?", "stopCondition": "A fact.", **early}]
        steps += [{"type": "handoff", **handoff, **early}]
    assert all(
        verdict.accepted for verdict in ledger.record([{**step, "run": "r1"} for step in steps], sender, arrival)
    )


def sweep(ledger, seconds):
    """The scenarios' states after a sweep that many seconds from now."""
    Sweeper(ledger, SweeperSettings(), {"ours": 600}).sweep(later(seconds))
    return [scenario["state"] for scenario in ledger.view("r1")["scenarios"]]


def test_an_overdue_scenario_of_a_silent_run_is_reserved_once_and_keeps_its_facts(ledger):
    begin(ledger, (600, 3600), sender=Principal("token:t1", "runner"))
    assert sweep(ledger, 590) == ["open", "open"]
    assert sweep(ledger, 610) == ["closed", "open"]
    reserved, size = ledger.view("r1")["scenarios"][0], ledger.size()
    assert (reserved["status"], reserved["observations"]) == ("inconclusive", [{**FACT, "unchecked": True}])
    assert ledger.history("r1")[-1].sender == "sweeper"
    sweep(ledger, 1000)
    assert ledger.size() == size


def test_a_run_that_still_sends_is_left_alone_though_its_deadline_is_history(ledger):
    begin(ledger, (-86_400,))
    assert (sweep(ledger, 100), sweep(ledger, 130)) == (["open"], ["closed"])


def test_an_imported_run_is_never_touched(ledger):
    begin(ledger, arrival="import", producer="ours")
    size = ledger.size()
    assert (sweep(ledger, 10**6), ledger.size()) == (["open"], size)


@pytest.mark.parametrize("deadlines", [(), (60,)])
@pytest.mark.parametrize(("producer", "outcome"), [("ours", "aborted"), ("theirs", None)])
def test_only_our_own_dead_runner_has_its_run_ended(ledger, deadlines, producer, outcome):
    begin(ledger, deadlines, producer=producer)
    for _ in range(2):
        assert sweep(ledger, 700) == ["closed"] * len(deadlines)
    assert ledger.view("r1")["outcome"] is None
    sweep(ledger, 800)
    assert (ledger.view("r1")["outcome"], ledger.diagnosis("r1").rejections) == (outcome, ())


@pytest.mark.parametrize(("deadlines", "outcome"), [((60,), "aborted"), ((), None)])
def test_our_runner_on_another_machine_has_its_run_ended_once_it_missed_a_deadline(ledger, deadlines, outcome):
    begin(ledger, deadlines, sender=Principal("token:t1", "runner"), producer="ours")
    for seconds in (700, 800):
        sweep(ledger, seconds)
    assert ledger.view("r1")["outcome"] == outcome


def test_a_run_that_stays_open_for_good_does_not_take_the_lock_again(ledger, monkeypatch):
    begin(ledger)
    sweeper, transact = Sweeper(ledger, SweeperSettings(), {"ours": 600}), Mock(wraps=ledger.transact)
    monkeypatch.setattr(ledger, "transact", transact)
    sweeper.sweep(later(700))
    assert transact.call_count == 1
    sweeper.sweep(later(10**6))
    assert (transact.call_count, ledger.view("r1")["state"]) == (1, "open")


def test_runners_get_time_to_come_back_after_the_server_does(ledger, monkeypatch):
    clock = Mock(monotonic=Mock(return_value=1000))
    monkeypatch.setattr("causelog.workers.sweeper.time", clock)
    sweeper = Sweeper(ledger, SweeperSettings(quiet_seconds=120), {})
    monkeypatch.setattr(sweeper, "sweep", sweep := Mock())
    for now, sweeps in ((1119, 0), (1120, 1)):
        clock.monotonic.return_value = now
        sweeper.tick(None)
        assert sweep.call_count == sweeps
