"""An alert's run, which has no ticket: finding it, its outage's other pages, its resolution, and a later ticket."""

import json
from pathlib import Path

import pytest

from causelog.ledger import erasure
from causelog.runner.equipment import load_original
from support import steps
from support.console_pages import parsed
from support.servers import free_port

sqlite_only = pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)

FIRING = {"labels": {"alertname": "Hot"}, "fingerprint": "a1", "startsAt": "2026-07-30T09:15:00Z", "status": "firing"}
RESOLVED = {**FIRING, "status": "resolved", "endsAt": "2026-07-30T09:40:00Z"}
EPISODE = "alert-a1-20260730T091500.000Z"


def page(run, name="Hot", since="09:15", at="2026-07-31T10:00:00Z", **labels):
    """The `run` step of an alert."""
    alert = {"alertName": name, "labels": labels}
    return {"type": "run", "run": run, "at": at, "alert": alert, "meta": {"since": f"2026-07-30T{since}:00Z"}}


def diagnosed(run, name="Hot", **labels):
    """A whole run that confirms a cause on tikv-2."""
    scenario = [
        steps.route(alert={"alertName": name}),
        steps.question(),
        *steps.QUERIES,
        steps.handoff(),
        steps.packet(),
    ]
    rest = [*scenario, steps.reconciliation(), steps.response()]
    return [page(run, name, **labels), *({**step, "run": run, "at": "2026-07-31T10:01:00Z"} for step in rest)]


def record(ledger, sent, *sender):
    assert [verdict.codes for verdict in ledger.record(sent, *sender) if not verdict.accepted] == []


@pytest.fixture
def alertmanager(request):
    Path("causelog.toml").write_text(f'[providers.m]\nkind = "prometheus"\nurl = "http://127.0.0.1:{free_port()}"\n')
    return request.getfixturevalue("api")("runner", name="alertmanager")


def deliver(client, *alerts):
    return client.post("/v1/webhooks/alertmanager", json={"alerts": alerts}).raise_for_status().json()


@sqlite_only
@pytest.mark.parametrize("name", ["p1", "hot"])
def test_known_report_and_the_console_take_a_run_or_an_alert(ledger, db, api, cli, name):
    record(ledger, [page("last-week", at="2026-07-24T10:00:00Z"), *diagnosed("p1")])
    auditor = api("auditor")
    rows = auditor.get(f"/v1/tickets/{name}/known").json()["rows"]
    assert {row["run"] for row in rows} == {"p1"}
    assert cli("known", name, "--json", "--db", db).json["rows"] == rows
    assert "One scan used the added CPU" in cli("report", name, "--db", db).out
    shown = parsed(auditor.get(f"/tickets/{name}"))
    assert "One scan used the added CPU" in shown.text
    assert "Jira comment" not in shown.text
    assert "Hot" in parsed(auditor.get(f"/tickets/{name}", params={"asOf": "2026-07-31T10:00:30Z"})).text


@sqlite_only
def test_an_alert_names_its_latest_page_by_the_cutoff(ledger, db, cli):
    record(ledger, [page("last-week", at="2026-07-24T10:00:00Z"), page("today")])
    rows = cli("known", "Hot", "--as-of", "2026-07-25T00:00:00Z", "--json", "--db", db).json["rows"]
    assert [row["run"] for row in rows] == ["last-week"]
    assert [run["run"] for run in cli("runs", "--alert", "hot", "--json", "--db", db).json["runs"]] == [
        "today",
        "last-week",
    ]


def test_pages_are_related_by_what_they_name_or_blame_if_they_are_close_in_time_and_place(ledger, db, api, cli):
    exporter = {"job": "kube-state-metrics", "service": "kube-state-metrics", "instance": "10.0.0.9:8080"}
    record(ledger, diagnosed("slow", "OrdersSlow", service="orders", cluster="prod"))
    others = [
        page("errors", "OrdersFailing", "09:20", service="orders"),
        page("store", "Hot", "09:12", instance="tikv-2:20180", cluster="prod"),
        page("staging", service="orders", cluster="staging"),
        page("later", since="10:30", service="orders"),
        {**page("drill", service="orders"), "purpose": "simulation"},
        page("pod-a", pod="a", **exporter),
        page("pod-b", pod="b", **exporter),
    ]
    record(ledger, others)
    auditor = api("auditor")
    pages = auditor.get("/v1/runs/slow/related").json()["pages"]
    assert [(one["run"], one["shared"]) for one in pages] == [("store", ["tikv-2"]), ("errors", ["orders"])]
    assert cli("related", "slow", "--json", "--db", db).json["pages"] == pages
    assert "OrdersFailing" in cli("related", "slow", "--db", db).out
    assert auditor.get("/v1/runs/pod-a/related").json()["pages"] == []
    assert "OrdersFailing" in parsed(auditor.get("/tickets/slow")).one("#related").text

    erasure.erase(ledger, "errors", "asked")
    assert "OrdersFailing" not in auditor.get("/v1/tickets/slow/report").text


def test_a_resolution_is_recorded_once_and_ends_the_postmortems_timeline(ledger, db, alertmanager, cli):
    record(ledger, diagnosed(EPISODE))
    assert deliver(alertmanager, RESOLVED)["resolved"] == 1
    size = ledger.size()
    deliver(alertmanager, RESOLVED, {**RESOLVED, "fingerprint": "b2"})
    assert (ledger.size(), ledger.view(EPISODE)["resolvedAt"]) == (size, "2026-07-30T09:40:00Z")
    assert cli("known", EPISODE, "--json", "--db", db).json["rows"][-1]["kind"] == "resolution"
    timeline = cli("report", EPISODE, "--db", db).out.partition("## Timeline")[2].partition("\n## ")[0]
    moments = [line.split(" | ")[:2] for line in timeline.splitlines() if line.startswith("| 2026")]
    assert [(at[13:18], kind) for at, kind in moments] == [
        ("09:10", "onset"),
        ("09:10", "confirmed cause"),
        ("09:15", "page"),
        ("09:40", "recovery"),
    ]


@sqlite_only
def test_a_resolution_that_comes_while_the_run_waits_is_kept(ledger, alertmanager):
    deliver(alertmanager, FIRING)
    deliver(alertmanager, RESOLVED)
    assert deliver(alertmanager, FIRING)["runs"] == [{"run": EPISODE, "queued": False}]
    record(ledger, [page(EPISODE)])
    assert ledger.view(EPISODE)["resolvedAt"] == "2026-07-30T09:40:00Z"


def test_a_run_and_its_reruns_count_for_a_ticket_that_is_attached_later(ledger, db, api, cli):
    record(ledger, [*diagnosed("p1"), {**page("again"), "rerunOf": "p1", "purpose": "replay"}])
    reviewer = api("reviewer")
    assert reviewer.post("/v1/runs/p1/ticket", json={"ticket": " OPS-7 "}).json()["ticket"] == "OPS-7"
    assert [run["run"] for run in cli("runs", "--ticket", "ops-7", "--json", "--db", db).json["runs"]] == [
        "again",
        "p1",
    ]
    assert "One export query" in reviewer.get("/v1/tickets/OPS-7/report").text
    assert load_original(ledger, "p1").request(None).ticket == "OPS-7"
    size = ledger.size()
    assert (cli("attach-ticket", "p1", "ops-7", "--db", db).code, ledger.size()) == (0, size)
    assert ledger.replay("p1").identical
    for run, count in (([], "2 runs"), (["p1"], "1 run")):
        assert f"the resolution of {count} is left out" in cli("export", *run, "--db", db).err


@sqlite_only
@pytest.mark.parametrize(
    ("run", "ticket", "status"),
    [("r1", "OPS-2", 409), ("p1", " ", 400), ("p1", "a\nb", 400), ("p1", "password=hunter2", 400), ("p2", "A-1", 404)],
)
def test_a_second_ticket_or_a_faulty_one_is_refused(ledger, api, run, ticket, status):
    record(ledger, [steps.run(), page("p1")])
    assert api("admin").post(f"/v1/runs/{run}/ticket", json={"ticket": ticket}).status_code == status


@sqlite_only
def test_a_runner_files_only_what_was_started_or_asked_for_under_its_name(ledger, services, api):
    asked_by = services.tokens.create("runner", "alertmanager")[1].as_json()["id"]
    record(ledger, [{**page("p1"), "meta": {"requestedBy": asked_by}}])
    answers = [
        api("runner", name=name).post("/v1/runs/p1/ticket", json={"ticket": "A-1"}) for name in ("x", "alertmanager")
    ]
    assert [answer.status_code for answer in answers] == [403, 200]


def test_erasure_takes_the_ticket_and_the_resolution_and_the_proofs_hold(ledger, db, alertmanager, cli):
    record(ledger, diagnosed(EPISODE, instance="secret-host"))
    deliver(alertmanager, RESOLVED)
    cli("attach-ticket", EPISODE, "OPS-7", "--db", db)
    Path("run.bundle").write_text(alertmanager.post(f"/v1/runs/{EPISODE}/bundle").text)
    Path("ledger.key").write_text(cli("key", "--db", db).out)
    assert cli("verify-bundle", "run.bundle", "--key", "ledger.key").code == 0

    erasure.erase(ledger, EPISODE, "asked")
    deliver(alertmanager, {**RESOLVED, "endsAt": "2026-07-30T09:50:00Z"})
    assert cli("attach-ticket", EPISODE, "OPS-7", "--db", db).code == 2
    assert [cli("known", name, "--db", db).code for name in ("OPS-7", "Hot")] == [2, 2]
    left = ledger.database.query("SELECT body FROM causelog_events UNION ALL SELECT summary FROM causelog_runs")
    assert [text for text in ("OPS-7", "secret-host", "2026-07-30T09:") if text in json.dumps(left, default=repr)] == []
    assert cli("verify", "--db", db).code == 0
