import fcntl
import json
import sys
from importlib.resources import files

import pytest

from causelog.providers.base import Metadata, MetricRange, ProviderError, TerminalError, TransientError
from causelog.providers.testing import check_provider
from support.servers import eventually
from support.tidb import T0, during, provider

EXPORT = "time,metric,instance,value\n2024-03-01T10:01:00Z,load,web-1,4\n2024-03-01T10:09:00Z,load,web-2,9\n"
LOAD = MetricRange(query='load{instance="web-1"}', **during())


def run(code, folder, metric="up", timeout=30, environ=None, **table):
    command = [sys.executable, "-c", f"import json, os, sys\n{code}"]
    made = provider(folder, environ, kind="command", command=command, operations=["metadata"], **table)
    return made.fetch(Metadata(metric=metric), timeout)


def printing(entry):
    return f"print(json.dumps({{'coverage': 'ok', 'report': {{'kind': 'metadata', 'entries': [{entry}]}}}}))"


def test_the_example_passes_the_test_kit_as_a_command(tmp_path):
    (tmp_path / "export.csv").write_text(EXPORT)
    command = [sys.executable, str(files("causelog.examples") / "csv_provider.py"), "export.csv"]
    example = provider(tmp_path, kind="command", command=command, operations=["metric_range"])
    check_provider(example, [LOAD], timeout=60)
    assert example.fetch(LOAD, 60).body["series"] == [{"labels": {"instance": "web-1"}, "points": [[T0 + 60, 4]]}]


def test_the_example_passes_the_test_kit_as_a_plugin(tmp_path, monkeypatch):
    (tmp_path / "export.csv").write_text(EXPORT)
    (info := tmp_path / "csv_plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: csv-plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[causelog.providers]\ncsv = causelog.examples.csv_provider:build\n")
    monkeypatch.syspath_prepend(tmp_path)
    plugin = provider(tmp_path, kind="csv", path="export.csv")
    check_provider(plugin, [LOAD])
    with pytest.raises(TerminalError, match="Ask for one metric"):
        plugin.fetch(MetricRange(query="rate(load[1m])", **during()), 5)


def test_a_request_reaches_the_command_as_data(tmp_path):
    text = "$(touch made); `touch made` \"'\n订单"
    report = run(printing("{'help': json.load(sys.stdin)['request']['metric']}"), tmp_path, text)
    assert (report.body["entries"], list(tmp_path.iterdir())) == ([{"help": text}], [])


def test_a_command_sees_only_its_own_secrets_and_cannot_report_them(tmp_path):
    environ = {"OWN": "own-value-1", "CAUSELOG_DB": "postgresql://elsewhere"}
    [seen] = run(printing("dict(os.environ)"), tmp_path, environ=environ, secrets_env=["OWN"]).body["entries"]
    assert (seen["OWN"], "CAUSELOG_DB" in seen) == ("[masked]", False)


@pytest.mark.parametrize(
    "code",
    [
        "print(json.dumps({'error': {'code': os.environ['OWN'], 'message': 'No.'}}))",
        "sys.exit(json.dumps(os.environ['OWN']))",
    ],
)
def test_its_secret_is_in_no_error_either(tmp_path, code):
    with pytest.raises(TerminalError) as failed:
        run(code, tmp_path, environ={"OWN": 'a "quoted" value'}, secrets_env=["OWN"])
    said = failed.value.code + failed.value.message
    assert "[masked]" in said and "quoted" not in said


def test_a_command_that_hangs_is_stopped_with_its_children(tmp_path):
    code = "import fcntl, time\nfcntl.flock(held := open('lock', 'w'), fcntl.LOCK_EX)\nos.fork()\ntime.sleep(60)"
    with pytest.raises(TransientError, match="did not finish in 2 s"):
        run(code, tmp_path, timeout_seconds=2)

    def is_released():
        with (tmp_path / "lock").open() as lock:
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
            except BlockingIOError:
                return False

    eventually(is_released, 10)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('hello')", "must print one JSON object"),
        ("print('[]')", "must print one JSON object"),
        ("sys.exit('no licence')", "exited with 1. no licence"),
        ("while True: print('x' * 9999)", "wrote over 1 MiB"),
        (printing("7"), "entries.0: Input should be"),
        (printing(""), "no rows must have the coverage empty"),
        (printing("{'help': 'x' * 200_000}"), "is over 131072 bytes"),
    ],
)
def test_a_bad_answer_is_a_terminal_error_that_says_why(tmp_path, code, message):
    with pytest.raises(TerminalError, match=message):
        run(code, tmp_path)


@pytest.mark.parametrize(("transient", "kind"), [(True, TransientError), (False, TerminalError)])
def test_a_command_says_whether_a_retry_can_help(tmp_path, transient, kind):
    answer = json.dumps({"error": {"code": "busy", "message": "Try later.", "transient": transient}})
    with pytest.raises(ProviderError) as raised:
        run(f"print({answer!r})", tmp_path)
    assert (type(raised.value), raised.value.code, raised.value.message) == (kind, "busy", "Try later.")
