"""What holds for any transcript, on both databases."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causelog.domain.contract.intake import ImportKeys
from causelog.domain.contract.policy import Policy
from causelog.domain.recorded import LOCAL
from causelog.domain.values import timestamp
from causelog.ledger.ledger import Ledger
from causelog.ledger.search import find_runs
from causelog.ledger.transcripts import export_steps, import_steps
from causelog.projections.cutoff import Cutoff
from causelog.projections.filters import RunFilter
from causelog.store.tables.index import rebuild
from support.judging import judged, submission
from support.transcripts import one_run, policies, transcripts

START = datetime(2026, 7, 31, 10, tzinfo=UTC)
quick = settings(max_examples=25)


@pytest.fixture
def fresh():
    """Gives the steps under run ids that no earlier example used, so that examples can share a store."""
    numbers = count()

    def renamed(steps):
        number = next(numbers)
        return [{**step, "run": f"{number}-{step['run']}"} for step in steps]

    return renamed


def imported(ledger, steps):
    keys = ImportKeys()
    return list(import_steps(ledger, [keys.keyed(submission(step)) for step in steps]))


def by_run(steps):
    return {name: [step for step in steps if step["run"] == name] for name in {step["run"] for step in steps}}


@quick
@given(transcripts(), policies)
def test_a_store_gives_the_views_of_check_and_replays_identically(ledger, fresh, steps, policy):
    ledger.policy = Policy(**policy)
    imported(ledger, steps := fresh(steps))
    ledger.policy = Policy()
    for name, own in by_run(steps).items():
        replay = ledger.replay(name)
        assert replay.changes == []
        assert ledger.view(name) == replay.as_json()["after"] == judged(own, **policy)[1]


@quick
@given(transcripts(), st.integers(0, 20))
def test_a_rebuild_gives_the_same_index(ledger, fresh, steps, split):
    steps = fresh(steps)
    imported(ledger, steps[:split])
    imported(ledger, steps)

    def index():
        tags = ledger.database.query("SELECT tag, run FROM causelog_run_tags ORDER BY tag, run")
        return find_runs(ledger, RunFilter(), None).rows, tags

    before = index()
    assert rebuild(ledger.database) == len(before[0])
    assert index() == before


@quick
@given(transcripts(), st.integers(0, 20))
def test_importing_again_adds_only_what_is_new(ledger, fresh, steps, split):
    steps = fresh(steps)
    first = imported(ledger, steps[:split])
    second = imported(ledger, steps)
    size = ledger.size()
    third = imported(ledger, steps)

    assert ledger.size() == size
    assert third == [verdict._replace(duplicate=True) for verdict in second]
    assert second[: len(first)] == third[: len(first)]
    for name, own in by_run(steps).items():
        assert ledger.view(name) == judged(own)[1]


@quick
@given(one_run("r"))
def test_each_cutoff_shows_what_its_prefix_would(ledger, fresh, steps):
    times = [START + timedelta(minutes=number) for number in range(len(steps))]
    steps = [{**step, "at": timestamp(time)} for step, time in zip(fresh(steps), times, strict=True)]
    name, cutoffs = steps[0]["run"], []
    for step, time in zip(steps, times, strict=True):
        ledger.record([step])
        last = ledger.history(name)[-1]
        recorded_by = datetime.fromisoformat(last.recorded_at)
        cutoffs.append([Cutoff(as_of=time), Cutoff(position=last.position), Cutoff(recorded_by=recorded_by)])
    for length, three in enumerate(cutoffs, 1):
        assert [ledger.view(name, cutoff) for cutoff in three] == [judged(steps[:length])[1]] * 3


@quick
@given(one_run("r"))
def test_an_export_imports_to_the_same_verdicts(ledger, fresh, steps):
    steps = fresh(steps)
    verdicts = [verdict for verdict in ledger.record(steps) if not verdict.duplicate]
    exported = [json.loads(line) for line in export_steps(ledger, steps[0]["run"], LOCAL)]
    assert imported(ledger, fresh(exported)) == verdicts


def test_concurrent_writers_on_one_run_leave_a_log_that_replays_identically(db, fresh):
    with ExitStack() as stack:
        replicas = [stack.enter_context(Ledger(db)) for _ in range(3)]
        pool = stack.enter_context(ThreadPoolExecutor(3))

        @settings(max_examples=10)
        @given(st.lists(one_run("r"), min_size=3, max_size=3))
        def holds(three):
            name = fresh(three[0])[0]["run"]

            def send(ledger, steps):
                return [ledger.record([{**step, "run": name}])[0] for step in steps]

            new = sum(not verdict.duplicate for sent in pool.map(send, replicas, three) for verdict in sent)
            history = replicas[0].history(name)
            assert [recorded.number for recorded in history] == list(range(1, len(history) + 1))
            assert replicas[1].view(name)["steps"] == new
            assert replicas[2].replay(name).changes == []

        holds()
        positions = [recorded.position for recorded in replicas[0].feed(0, 10_000)]
        assert positions == list(range(1, replicas[0].size() + 1))
