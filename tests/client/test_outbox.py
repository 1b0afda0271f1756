import errno
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from causelog.client import Client
from causelog.domain.errors import Unavailable
from causelog.domain.values import instant
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support import steps
from support.causelog import serving
from support.scripted_http import scripted
from support.servers import eventually

PATIENT = 600
"""A call that waited this long for a ledger that is down would end the test run."""


def down(_):
    return "before"


def up(_):
    return None


def bare(name):
    return [{key: value for key, value in step.items() if key not in ("id", "at")} for step in steps.diagnosis(name)]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "outbox"


@pytest.fixture
def client(live, line, folder):
    with Client(line.url, live.token, outbox=folder, wait=PATIENT) as opened:
        yield opened
        line.rule = up


def waiting(folder):
    return sorted(folder.glob("*.json"))


def test_while_the_ledger_is_up_verdicts_come_back_and_nothing_stays(client, folder, name):
    assert client.send(steps.route(run=name)).rejected
    assert client.send(steps.run(run=name)).accepted
    assert waiting(folder) == []


def test_steps_made_in_an_outage_arrive_in_order_with_the_time_of_their_making(client, live, line, folder, name):
    line.rule = down
    verdicts = [client.send(step) for step in bare(name)]
    assert {verdict.status for verdict in verdicts} == {"queued"}
    back = datetime.now(UTC)
    line.rule = up
    eventually(lambda: not waiting(folder))
    assert [step["id"] for step in live.recorded(name)] == [verdict.id for verdict in verdicts]
    assert all(instant(step["at"]) <= back for step in live.recorded(name))


def test_verdicts_return_once_the_ledger_is_back(client, line, name):
    line.rule = down
    client.send(steps.run(run=name))
    line.rule = up
    assert client.flush()
    assert client.send(steps.route(run=name)).accepted


def test_a_ledger_that_hangs_costs_one_wait_and_not_one_for_each_step(live, line, folder, name, monkeypatch):
    line.rule = lambda _: "hang"
    with Client(line.url, live.token, outbox=folder, wait=0.05) as client:
        assert client.send(steps.run(run=name)).status == "queued"
        with monkeypatch.context() as patch:
            patch.setattr(client, "_wait", PATIENT)
            assert client.send(steps.route(run=name)).status == "queued"
    assert len(waiting(folder)) == 2


def test_what_a_killed_process_left_is_delivered_by_the_next(live, line, folder, name):
    line.rule = down
    script = (
        "import json, os, sys; from causelog.client import Client\n"
        "Client(sys.argv[1], 'old', outbox=sys.argv[2]).send_all(json.load(sys.stdin)); os.kill(os.getpid(), 9)"
    )
    killed = subprocess.run([sys.executable, "-c", script, line.url, folder], input=json.dumps(bare(name)).encode())
    assert killed.returncode == -signal.SIGKILL
    with Client(live.server.url, live.token, outbox=folder):
        eventually(lambda: not waiting(folder))
    assert live.ledger.view(name)["outcome"] == "diagnosed"


def test_order_holds_when_the_clock_steps_back_between_two_processes(live, line, folder, name, monkeypatch):
    line.rule = down
    for clock, part in ((2 * 10**18, bare(name)[:4]), (10**18, bare(name)[4:])):
        monkeypatch.setattr(time, "time_ns", lambda clock=clock: clock)
        with Client(line.url, live.token, outbox=folder, wait=0) as client:
            client.send_all(part)
    with Client(live.server.url, live.token, outbox=folder, wait=PATIENT) as client:
        assert client.run(name)["rejections"] == []


def test_what_waits_is_masked_and_the_owners_alone(client, line, folder, name):
    line.rule = down
    client.send(steps.run(run=name, context="mysql://app:hunter2-of-mine@db", meta={"password": "hunter2-of-mine"}))
    [file] = waiting(folder)
    assert b"hunter2" not in file.read_bytes() and b"[masked]" in file.read_bytes()
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*")))


def test_a_step_that_the_ledger_will_not_record_is_kept_aside_and_jams_nothing(client, line, folder, name, caplog):
    line.rule = down
    client.send_all([steps.run(run=name), steps.review(run=name), steps.abort(run=name)])
    line.rule = up
    assert client.run(name)["outcome"] == "aborted"
    [kept] = waiting(folder / "refused")
    assert json.loads(kept.read_text())["type"] == "review"
    assert "cannot review" in kept.with_suffix(".reason").read_text()
    assert str(kept) in caplog.text


def test_a_step_past_a_limit_raises_nothing_and_leaves_its_reason(client, folder, name, caplog):
    verdict = client.send(steps.run(run=name, context="password=hunter2 " + "x" * 2**22))
    assert verdict.status == "unrecorded" and "4 MiB" in verdict.error
    [reason] = (folder / "refused").iterdir()
    assert "4 MiB" in reason.read_text() and "4 MiB" in caplog.text


def test_a_damaged_file_is_kept_aside_and_other_files_are_left_alone(live, folder, name):
    folder.mkdir()
    (folder / f"{1:020}-0000000a.json").write_text('{"type": "ru')
    (folder / "notes.json").write_text(json.dumps(steps.run(run=name)))
    with Client(live.server.url, live.token, outbox=folder, wait=PATIENT) as client:
        assert client.send(steps.run(run=name)).accepted
    assert [len(waiting(folder)), len(waiting(folder / "refused"))] == [1, 1]


def test_a_late_rejection_is_logged(client, line, name, caplog):
    line.rule = down
    client.send(steps.route(run=name))
    line.rule = up
    client.flush()
    assert "rejected: run_unknown" in caplog.text


def test_a_wrong_token_keeps_the_steps_for_a_right_one(live, folder, name, caplog):
    with Client(live.server.url, "clg_revoked", outbox=folder, wait=0.1) as client:
        assert client.send(steps.run(run=name)).status == "queued"
        eventually(lambda: "unknown, expired or revoked" in caplog.text)
        with pytest.raises(Unavailable, match="still wait"):
            client.run(name)
    with Client(live.server.url, live.token, outbox=folder, wait=PATIENT) as client:
        assert client.run(name)["steps"] == 1


def test_a_step_too_large_for_a_proxy_is_kept_aside_alone(folder):
    accepted = {"verdict": "accepted", "duplicate": False, "waived": [], "violations": []}

    def answer(call):
        return (413, {}) if len(json.dumps(call.json)) > 1000 else {"verdicts": [accepted] * len(call.json)}

    with scripted(answer) as proxy, Client(proxy.url, "token", outbox=folder, wait=PATIENT) as client:
        verdicts = client.send_all([steps.run(), steps.abort(reason="x" * 1000), steps.abort()])
    assert [verdict.status for verdict in verdicts] == ["accepted", "unrecorded", "accepted"]


def test_a_step_on_which_the_server_keeps_failing_does_not_hold_up_other_runs(folder, tmp_path):
    db = str(tmp_path / "damaged.db")
    with Ledger(db) as ledger:
        token = Tokens(ledger).create("runner")[0]
        ledger.record([steps.run(run="damaged")])
        with ledger.database.locked() as connection:
            connection.query("DROP TRIGGER causelog_events_no_update")
            connection.query("UPDATE causelog_events SET body = x'00' WHERE position = 2")
    with serving(db, tmp_path / "log") as server, Client(server.url, token, outbox=folder) as client:
        client.send_all([steps.route(run="damaged"), steps.run(run="sound")])
        assert client.flush()
        assert client.run("sound")["steps"] == 1
    assert len(waiting(folder / "refused")) == 1


def test_a_full_disk_breaks_nothing_and_is_said(client, line, name, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert client.send(steps.run(run=name)).accepted
    line.rule = down
    assert "No space left" in client.send(steps.route(run=name)).error
    assert "may be lost" in caplog.text


def test_clients_that_share_a_folder_each_get_their_verdicts_in_order(live, folder, name):
    def diagnose(number):
        with Client(live.server.url, live.token, outbox=folder, wait=PATIENT) as client:
            return [client.send(step).status for step in bare(f"{name}-{number}")]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(diagnose, range(4))) == [["accepted"] * 8] * 4
    assert waiting(folder) == []
