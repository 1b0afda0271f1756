import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest
from starlette.testclient import TestClient

from causelog.domain.values import timestamp
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from causelog.store.tables import queue as diagnosis_queue
from causelog.store.tables.queue import DiagnosisQueue
from support import causelog
from support.prometheus import counter, prometheus, serving
from support.servers import eventually, free_port, program

ROUTES = ("/v1/diagnoses", "/v1/webhooks/alertmanager", "/v1/webhooks/grafana")
ALERT = {"status": "firing", "labels": {"alertname": "Down"}, "startsAt": "2024-03-01T10:00:00Z"}


def configure(url):
    Path("causelog.toml").write_text(f'[providers.metrics]\nkind = "prometheus"\nurl = "{url}"\n')


@pytest.fixture
def client(request):
    configure(f"http://127.0.0.1:{free_port()}")  # no worker runs, so it is never asked
    return request.getfixturevalue("api")("runner")


def waiting(ledger):
    return [one.request for one in DiagnosisQueue(ledger.database).waiting(100)]


def test_a_diagnosis_is_queued_once_masked_and_with_who_asked(client, ledger):
    body = {"run": "r1", "ticket": "OPS-1", "context": "Slow. password=hunter2", "cutoff": "2024-03-01T10:00:00Z"}
    answers = [client.post("/v1/diagnoses", json=body) for _ in range(2)]
    assert [(one.status_code, one.json()["queued"]) for one in answers] == [(202, True), (200, False)]
    [request] = waiting(ledger)
    assert (request["context"], Tokens(ledger).get(request["requested_by"]).role) == (
        "Slow. password=[masked]",
        "runner",
    )


def test_each_request_with_no_id_gets_its_own_run(client, ledger):
    runs = [client.post("/v1/diagnoses", json={}).json()["run"] for _ in range(2)]
    assert [request["run"] for request in waiting(ledger)] == runs


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "not JSON"),
        (b"[]", "The body"),
        (b'{"contxt": "Slow."}', "unknown key"),
        (b'{"run": " "}', "`run`:"),
        (b'{"alert": {"labels": {"a": 1}}}', "alert.labels.a"),
        (b'{"cutoff": "2024-03-01 10:00"}', "with its zone"),
        (b'{"cutoff": "2999-01-01T00:00:00Z"}', "in the future"),
    ],
)
def test_a_request_that_could_not_run_is_refused_at_once(client, ledger, body, message):
    answer = client.post("/v1/diagnoses", content=body)
    assert (answer.status_code, message in answer.json()["detail"], waiting(ledger)) == (400, True, [])


def test_a_delivery_queues_its_firing_alerts_once_with_the_urgent_first(client, ledger):
    urgent = {**ALERT, "labels": {"alertname": "Worse", "severity": "Critical", "note": "\ud800\0"}}
    resolved = {**ALERT, "status": "resolved", "labels": {"alertname": "Over"}}
    body = json.dumps({"alerts": [ALERT, resolved, urgent, {}]})
    first, again = (client.post(route, content=body).json() for route in ROUTES[1:])
    assert ([run["queued"] for run in first["runs"] + again["runs"]], first["resolved"]) == (
        [True, True, False, False],
        1,
    )
    assert [request["alert"]["alertName"] for request in waiting(ledger)] == ["Worse", "Down"]


def test_a_full_queue_answers_with_what_alertmanager_retries(client, ledger, monkeypatch):
    monkeypatch.setattr(diagnosis_queue, "MAX_WAITING", 0)
    assert client.post(ROUTES[1], json={"alerts": [ALERT]}).status_code == 503


def test_only_a_runners_token_starts_a_diagnosis(api, app):
    for route in ROUTES:
        assert [one.post(route, json={}).status_code for one in (TestClient(app), api("auditor"))] == [401, 403]


def test_a_server_with_no_provider_says_so_and_queues_nothing(api, ledger):
    for route, body in zip(ROUTES, ({}, {"alerts": [ALERT]}), strict=False):
        answer = api("runner").post(route, json=body)
        assert (answer.status_code, "causelog.toml" in answer.json()["detail"], waiting(ledger)) == (409, True, [])


def alertmanager(folder, port, webhook, token):
    folder.mkdir()
    hook = {"url": webhook, "http_config": {"authorization": {"credentials": token}}}
    route = {"receiver": "causelog", "group_wait": "0s", "group_interval": "1s", "repeat_interval": "1s"}
    config = {"route": route, "receivers": [{"name": "causelog", "webhook_configs": [hook]}]}
    (folder / "alertmanager.yml").write_text(json.dumps(config))
    command = [
        program("prometheus-alertmanager", "prometheus-alertmanager"),
        *("--config.file=alertmanager.yml", "--storage.path=data", "--cluster.listen-address="),
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    return serving(command, folder, f"http://127.0.0.1:{port}/-/ready")


def test_a_real_alertmanager_starts_one_diagnosis_however_often_it_delivers(tmp_path):
    now, db, port = datetime.now(UTC).replace(microsecond=0), str(tmp_path / "store.db"), free_port()
    began, end = now - timedelta(minutes=10), int(now.timestamp())
    series = {"job": "tikv", "instance": "tikv-2"}
    cpu = counter("process_cpu_seconds_total", series, lambda t: 7 if t > began.timestamp() else 1, end - 7200, end)
    alert = {"labels": {"alertname": "TiKVHighCPU", "service": "tikv", **series}, "startsAt": timestamp(began)}
    with Ledger(db) as ledger:
        token = Tokens(ledger).create("runner")[0]
    with prometheus(tmp_path / "prometheus", cpu) as metrics:
        configure(metrics)
        with (
            causelog.serving(db, tmp_path / "server.log") as server,
            alertmanager(tmp_path / "alertmanager", port, f"{server.url}/v1/webhooks/alertmanager", token),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as manager,
            server.client(token) as api,
        ):
            manager.post("/api/v2/alerts", json=[alert]).raise_for_status()
            eventually(lambda: [run for run in api.get("/v1/runs").json()["runs"] if run["state"] == "finished"])
            eventually(lambda: deliveries(manager) >= 3)
            [listed] = api.get("/v1/runs").json()["runs"]
            run = api.get(f"/v1/runs/{listed['run']}").json()
    assert run["run"].endswith(f"{began:%Y%m%dT%H%M%S}.000Z")
    assert (run["mode"], run["rejections"]) == ("payload", [])
    [scenario] = run["scenarios"]
    assert scenario["route"]["entity"] == {"component": "tikv", "instance": "tikv-2"}
    assert re.search(r"tikv-2 went from 1 to (6\.\d+|7) cores", scenario["observations"][0]["statement"])


def deliveries(manager):
    name = 'alertmanager_notifications_total{integration="webhook"} '
    return float(manager.get("/metrics").text.partition(name)[2].split()[0])
