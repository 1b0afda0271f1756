"""Odd input comes back right, through the API and the command line, on both databases."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pytest

from causelog.ledger.ledger import Ledger
from support import steps as s
from support.causelog import serving


class ByApi:
    def __init__(self, client):
        self._client = client

    def send(self, steps):
        return self._client.post("/v1/steps", content=json.dumps(steps)).raise_for_status().json()["verdicts"]

    def view(self, run):
        return self._client.get(f"/v1/runs/{quote(run, safe='')}").raise_for_status().json()

    def listed(self):
        return [row["run"] for row in self._client.get("/v1/runs").json()["runs"]]

    def sent(self):
        events = self._client.get("/v1/events").json()["events"]
        return [event["body"]["step"] for event in events if "step" in event["body"]]


class ByCommand:
    def __init__(self, cli, db):
        self._cli = lambda *arguments, **more: cli(*arguments, "--db", db, **more)

    def send(self, steps):
        assert self._cli("import", "-", stdin=steps).code == 0

    def view(self, run):
        assert self._cli("show", run).code == 0
        return self._cli("show", run, "--json").json

    def listed(self):
        return [row["run"] for row in self._cli("runs", "--json").json["runs"]]

    def sent(self):
        return [json.loads(line) for line in self._cli("export").out.split("\n")[:-1]]


@pytest.fixture(params=["api", "cli"])
def user(request, db, cli):
    return ByApi(request.getfixturevalue("api")("admin")) if request.param == "api" else ByCommand(cli, db)


def test_odd_values_in_a_report_come_back(user):
    kept = {"nul\0key": "a\0b", "ts": 107505301260286111, "u": 2**64 - 1, "typed": {"_type_": "x", "_data_": 1}}
    changed = {"half": "\ud83d!", "nan": float("nan"), "inf": float("-inf"), "long": 2**70}
    large = "订单 0123456789 " * 70_000
    user.send([s.run(context="a\0b"), s.route(), s.question(), s.query(report={**kept, **changed, "large": large})])

    mended = {"half": "\ufffd!", "nan": "NaN", "inf": "-Infinity", "long": str(2**70)}
    assert user.sent()[-1]["report"] == {**kept, **mended, "large": large}
    assert (user.view("r1")["context"], user.view("r1")["rejections"]) == ("a\0b", [])


def test_any_text_names_a_run(user):
    names = ["a\0b", "team/42", "a/timeline", "订单-延迟", "50% ?x=1#y", "a%2Fb", "[bold]x", "R1", "r1", " r1"]
    user.send([step for name in names for step in s.diagnosis(name)])

    assert user.listed() == names[::-1]
    assert [(view["run"], view["outcome"]) for view in map(user.view, names)] == [(n, "diagnosed") for n in names]


def test_one_id_with_two_bodies_keeps_the_first(user):
    user.send([s.run(), s.route(), s.question(id="q")])
    user.send([s.question(id="q", question="Another?"), s.question(id="q")])

    view = user.view("r1")
    assert view["scenarios"][0]["questions"][0]["question"] == "What used the CPU?"
    assert [v["code"] for rejection in view["rejections"] for v in rejection["violations"]] == ["step_id_reused"]
    assert view["steps"] == 4


def test_a_clock_that_steps_back_changes_no_order(user, ledger, db):
    with Ledger(db, clock=lambda: datetime.now(UTC) + timedelta(hours=1)) as ahead:
        ahead.record([s.run(at="2026-07-31T10:05:00Z"), s.route(at="2026-07-31T10:06:00Z")])
    user.send([s.question(at="2026-07-31T10:00:00Z")])

    times = [recorded.recorded_at for recorded in ledger.history("r1")]
    assert times[2] >= times[1] >= times[0]
    assert [step["type"] for step in user.sent()] == ["run", "route", "question"]
    assert user.view("r1")["scenarios"][0]["round"] == 1


def test_a_masked_secret_is_in_no_file_row_or_log_line(db, ledger, cli, tmp_path):
    def leaking(name):
        report = {"dsn": "mysql://root:s3cr3t-one@db/x", "apiKey": "s3cr3t-two"}
        start = [s.run(context="Authorization: Bearer s3cr3t-three"), s.route(), s.question()]
        return [{**step, "run": name} for step in (*start, s.query(report=report), s.query(password="s3cr3t-four"))]

    token = cli("token", "create", "--role", "runner", "--db", db).out.strip()
    said = [*cli("import", "-", "--db", db, stdin=leaking("file"))[1:]]
    said += cli("import", "-", "--db", db, stdin=b'{"password": "s3cr3t-five",')[1:]
    with serving(db, tmp_path / "server.log") as server, server.client(token) as client:
        said += [client.post("/v1/steps", json=leaking("http")).text]
        said += [client.post("/v1/steps", content='{"password": "s3cr3t-six",').text]
        files = [path.read_bytes() for path in Path(tmp_path).rglob("*") if path.is_file()]

    rows = [bytes(body) for (body,) in ledger.database.query("SELECT body FROM causelog_events")]
    assert sum(b"[masked]" in row for row in rows) == 6
    for place in (*files, *rows, *map(str.encode, said)):
        assert b"s3cr3t" not in place and token.encode() not in place
