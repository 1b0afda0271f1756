"""Whose steps the ledger takes, by whichever way they come."""

import pytest

from causelog.domain import principal
from causelog.domain.errors import Forbidden
from causelog.ledger.search import scan_summaries
from causelog.ledger.tokens import Tokens
from causelog.projections.filters import RunFilter
from support import steps as s
from support.judging import submission

ABORT = {"type": "abort", "run": "r1", "reason": "Enough."}


@pytest.fixture
def sender(ledger):
    return lambda role, name=None, **scope: Tokens(ledger).create(role, name, **scope)[1].principal


def test_a_runner_cannot_write_to_the_run_of_another_name(ledger, sender):
    ledger.record([s.run(), s.route()], sender("runner", "ours"))

    for other in (sender("runner", "theirs"), sender("runner")):
        assert isinstance(ledger.dry_run([submission(ABORT)], other)[0], Forbidden)
        with pytest.raises(Forbidden, match="another sender"):
            ledger.record([ABORT], other)
        with pytest.raises(Forbidden, match="another sender"):
            Tokens(ledger).create("evidence", run="r1", scenario="s1", sender=other)
    assert ledger.view("r1")["steps"] == 2


def test_tokens_with_no_name_share_no_run_and_none_passes_for_the_operator(ledger, sender):
    ledger.record([s.run()], sender("runner"))
    ledger.record([s.run(run="r2")])

    for run, name in (("r1", None), ("r2", None), ("r2", "local")):
        with pytest.raises(Forbidden):
            ledger.record([{**ABORT, "run": run}], sender("runner", name))


def test_a_run_survives_the_rotation_of_its_token_and_takes_its_helpers_steps(ledger, sender):
    old, new = sender("runner", "ours"), sender("runner", "ours")
    ledger.record([s.run(), s.route()], old)
    Tokens(ledger).revoke(old.key)
    minted = Tokens(ledger).create("evidence", run="r1", scenario="s1", sender=new)[1].principal

    turns = [
        (s.question(), new),
        (s.acquisition_error(), minted),
        (ABORT, sender("admin")),
        (s.review(), sender("reviewer")),
    ]
    assert [ledger.record([step], by)[0].accepted for step, by in turns] == [True] * 4


def test_the_ledger_itself_checks_the_role(ledger, sender):
    with pytest.raises(Forbidden, match="only reads"):
        ledger.record([s.run()], sender("auditor"))


def test_a_scoped_token_has_a_share_of_the_run_and_can_still_resend(ledger, sender, monkeypatch):
    monkeypatch.setattr(principal, "MAX_SCOPED_STEPS", 2)
    ledger.record([s.run(), s.route(), s.question()])
    scoped = sender("evidence", run="r1", scenario="s1")
    ledger.record([s.acquisition_error(id="a"), s.acquisition_error(id="b")], scoped)

    assert ledger.record([s.acquisition_error(id="b")], scoped)[0].duplicate
    with pytest.raises(Forbidden, match="at most 2 steps"):
        ledger.record([s.acquisition_error(id="c")], scoped)
    assert ledger.record([s.reserve()])[0].accepted


def test_a_run_says_how_it_arrived_and_who_sent_it(ledger):
    ledger.record([s.run(run="filed")], arrival="import")
    ledger.record([s.run(run="made")])

    def found(**only):
        return [(run["run"], run["senders"], run["arrival"]) for run in scan_summaries(ledger, RunFilter(**only))]

    assert found(imported=True) == found(sender="import") == [("filed", ["local"], "import")]
    assert found(imported=False) == found(sender="local") == [("made", ["local"], "process")]
