"""A large import on several cores gives what one core gives."""

import pytest

from causelog.domain.errors import Unavailable
from causelog.ledger import shared_import, spool, transcripts
from causelog.ledger.integrity.verify import verify
from causelog.ledger.ledger import Ledger
from support import steps as s
from support.judging import submission

# The first run goes on at the end, and a run that is longer than a chunk has to be cut.
STEPS = [
    s.run(run="late"),
    *(step for number in range(16) for step in s.diagnosis(f"r{number}")),
    *(s.question(run="long") for _ in range(25)),
    s.route(run="late"),
]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(spool, "_CHUNK_STEPS", 16)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)


def import_into(ledger, folder):
    imported = transcripts.import_file(ledger, map(submission, STEPS), folder)
    return imported, ledger.writer.written, [(r.subject, r.number, r.arrival, r.event) for r in ledger.feed(0)]


def share(monkeypatch):
    monkeypatch.setattr(shared_import, "FEWEST_CHUNKS", 2)
    monkeypatch.setattr(transcripts, "import_steps", None)  # so that this process cannot do it alone


def test_the_log_is_the_same_and_in_the_files_order(new_db, tmp_path, monkeypatch):
    with Ledger(new_db()) as alone, Ledger(new_db()) as shared:
        expected = import_into(alone, tmp_path)
        share(monkeypatch)

        assert import_into(shared, tmp_path) == expected
        assert verify(shared.database, []).faults == []


def test_nothing_is_recorded_after_a_chunk_that_fails(tmp_path, monkeypatch):
    share(monkeypatch)
    with Ledger(str(tmp_path / "store.db")) as ledger:
        with ledger.database.locked() as connection:
            connection.query(
                "CREATE TRIGGER full BEFORE INSERT ON causelog_events WHEN NEW.position = 30"
                " BEGIN SELECT zeroblob(2e9); END"
            )
        with pytest.raises(Unavailable):
            import_into(ledger, tmp_path)

        recorded = [r.event.step for r in ledger.feed(0) if hasattr(r.event, "step")]
        assert recorded and recorded == STEPS[: len(recorded)]
