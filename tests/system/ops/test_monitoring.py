"""The server's log, its metrics, and the alert rules on them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import yaml

from support import steps
from support.causelog import samples, serving
from support.prometheus import prometheus
from support.servers import eventually, program

RULES = Path(__file__).parents[3] / "deploy" / "prometheus"
PRIVATE = "mrs-private-customer"

FAILING = f"""
import logging, threading, warnings, structlog
from causelog.cli.wiring.logs import log_as_json

def fail():
    raise ValueError("{PRIVATE}")

log_as_json()
try:
    fail()
except ValueError:
    logging.getLogger("uvicorn.error").exception("Exception in ASGI application\\n{PRIVATE}")
    structlog.get_logger().exception("page_failed")
thread = threading.Thread(target=fail)
thread.start()
thread.join()
logging.getLogger("httpx").info("GET /api?query={PRIVATE}")
structlog.get_logger().error("worker_failed", problem="postgresql://app:{PRIVATE}@db/ledger is out of reach")
"""


def promtool(*arguments, **options):
    done = subprocess.run([program("promtool", "prometheus"), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_failure_is_logged_by_its_type_and_place_and_never_by_its_text():
    logged = subprocess.run([sys.executable, "-"], input=FAILING, capture_output=True, text=True, check=True).stderr
    *failures, masked = map(json.loads, logged.splitlines())
    assert [(line["error"], line["frames"][-1]) for line in failures] == [("ValueError", "<stdin>:6 fail")] * 3
    assert masked["event"] == "worker_failed" and PRIVATE not in logged


def test_the_log_is_json_and_neither_it_nor_the_metrics_hold_what_was_sent(postgres, tmp_path, token_for):
    token = token_for(db := postgres.new_database())
    with serving(db.replace("@", f":{PRIVATE}@"), tmp_path / "log") as server, server.client(token) as client:
        replies = [
            client.post("/v1/steps", json=steps.diagnosis(PRIVATE, context=PRIVATE)),
            client.post("/v1/steps", json={"run": PRIVATE, "type": PRIVATE}),
            client.post("/v1/steps", content=PRIVATE),
            client.get(f"/v1/runs/{PRIVATE}"),
            client.get(f"/v1/{PRIVATE}", params={PRIVATE: token}),
            client.get("/v1/runs", headers={"Authorization": f"Bearer {PRIVATE}"}),
            client.request(PRIVATE, "/"),
            client.get("/healthz", headers={"Connection": "upgrade", "Upgrade": PRIVATE}),
        ]
        assert [reply.status_code for reply in replies] == [200, 422, 400, 200, 404, 401, 400, 200]
        metrics = client.get("/metrics").text
    assert all({"event", "level", "time"} <= line.keys() for line in server.logged())
    assert {"serving", "lease_taken", "stopped"} <= {line["event"] for line in server.logged()}
    for text in (server.log.read_text(), metrics):
        assert PRIVATE not in text.lower() and token not in text


def test_the_metrics_count_what_happened(api):
    client = api("runner")
    client.post("/v1/steps", json=[*steps.diagnosis(), steps.diagnosis()[0], steps.route(run="none"), {}])
    client.post("/v1/steps", params={"dryRun": "true"}, json=steps.run(run="dry"))
    client.get("/v1/runs/absent")
    found = samples(client)
    verdicts = ("accepted", "duplicate", "rejected", "unrecorded")
    assert [found[f'causelog_steps_total{{verdict="{verdict}"}}'] for verdict in verdicts] == [8, 1, 1, 1]
    assert found['causelog_http_request_seconds_count{route="/v1/steps"}'] == 2
    assert found['causelog_http_requests_total{route="/v1/runs/{run}",status="404"}'] == 1
    assert found["causelog_log_events"] == len(client.get("/v1/events").json()["events"])
    assert client.get("/metrics", headers={"Authorization": ""}).status_code == 401
    promtool("check", "metrics", input=client.get("/metrics").text)


def test_each_alert_fires_when_it_should_and_only_then():
    promtool("check", "rules", "--lint-fatal", "alerts.yml", cwd=RULES)
    promtool("test", "rules", "alerts_test.yml", cwd=RULES)
    cases = [
        case
        for test in yaml.safe_load((RULES / "alerts_test.yml").read_text())["tests"]
        for case in test.get("alert_rule_test", ())
    ]
    fired = {case["alertname"] for case in cases if case.get("exp_alerts")}
    assert fired == set(re.findall(r"alert: (\w+)", (RULES / "alerts.yml").read_text()))


def test_prometheus_scrapes_every_series_that_the_alerts_use(tmp_path, token_for):
    folder = shutil.copytree(RULES, tmp_path / "prometheus")
    (folder / "causelog.token").write_text(token_for("ledger.db", "monitor") + "\n")
    config = yaml.safe_load((RULES / "prometheus.yml").read_text())
    needed = set(re.findall(r"causelog_\w+", (RULES / "alerts.yml").read_text()))
    with serving("ledger.db", tmp_path / "log") as server:
        config["global"]["scrape_interval"] = "1s"
        config["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{server.port}"]}]
        with prometheus(folder, config=config) as url, httpx.Client(base_url=url, trust_env=False) as client:
            eventually(lambda: needed <= set(client.get("/api/v1/label/__name__/values").json()["data"]))
