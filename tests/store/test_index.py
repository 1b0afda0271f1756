"""Index rows have a version, so that a change to the summary is no fault."""

import pytest

from causelog.ledger.integrity.verify import verify
from causelog.ledger.ledger import Ledger
from causelog.ledger.search import scan_summaries
from causelog.projections.filters import RunFilter
from causelog.projections.summary import SUMMARY_VERSION, RunSummary
from causelog.store.tables import index
from support import steps as s


@pytest.fixture
def upgraded(ledger, monkeypatch):
    """A store with two runs, under a Causelog whose summaries have gained a key since."""
    ledger.record([*s.diagnosis("r1"), *s.diagnosis("r2")])
    as_json = RunSummary.as_json
    monkeypatch.setattr(RunSummary, "as_json", lambda summary: {**as_json(summary), "new": 1})
    monkeypatch.setattr(index, "SUMMARY_VERSION", SUMMARY_VERSION + 1)
    return ledger


def test_rows_of_an_earlier_version_are_rebuilt_when_the_store_opens(upgraded, db):
    with Ledger(db) as reopened:
        found = verify(reopened.database, [])

    assert (found.faults, found.index_checked) == ([], True)


def test_rows_that_are_not_rebuilt_yet_read_right_and_are_not_called_checked(upgraded):
    found = verify(upgraded.database, [])

    assert (found.faults, found.index_checked) == ([], False)
    assert [summary["new"] for summary in scan_summaries(upgraded, RunFilter())] == [1, 1]
