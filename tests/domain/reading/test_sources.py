"""What counts as evidence, and for what."""

import pytest

from causelog.domain.reading import confirm
from support.reading import MIB, call, claimed, marks, matrix, metric, query, read, statuses


def source_of(text, *steps):
    [specific] = read(text, *steps).specifics
    return specific.receipt.source if specific.receipt else specific.status


@pytest.mark.parametrize(
    ("text", "step", "source"),
    [
        ("It took 900 ms.", {"type": "run", "context": "p99 is 900 ms"}, "context"),
        ("It took 900 ms.", {"type": "prompt", "text": "p99 is 0.9 s"}, "context"),
        ("It is db-7.", {"type": "run", "alert": {"labels": {"instance": "db-7:9100"}}}, "context"),
        ("It is db-7.", call("logs", "nothing", {"host": "db-7"}), "request"),
        ("That covers 30 minutes.", call("logs", "nothing", {"since": "30m"}), "request"),
        ("The pool is now 250.", call("set_config", "ok", {"pool": 250}), "request"),
        ("The pool is now 250.", call("set_config", None, {"pool": 250}, error="denied"), "not_found"),
        ("It leaks 470 MiB.", call("think", "Noted: it leaks 470 MiB", {"note": "it leaks 470 MiB"}), "not_found"),
        ("It leaks 470 MiB.", call("bash", "leak of 470 MiB", {"cmd": "echo 'leak of 470 MiB'"}), "not_found"),
        ("It leaks 470 MiB.", call("calc", {"leak_mib": 470}, {"leak_mib": 470}), "not_found"),
        ("It took 470 ms.", call("logs", "GET / took 470 ms", {"filter": "took 470 ms"}), "output"),
        ("It gave 503.", call("traces", error="503 Service Unavailable"), "error"),
        ("It gave 503.", query("503 Service Unavailable", status="failed"), "error"),
        ("It took 900 ms.", {"type": "answer", "text": "It took 900 ms."}, "not_found"),
    ],
)
def test_the_receipt_names_the_source(text, step, source):
    assert source_of(text, step) == source


def test_an_output_is_preferred_to_the_ticket():
    assert source_of("It took 900 ms.", {"type": "run", "context": "900 ms"}, call("get", "took 900ms")) == "output"


def test_a_cut_output_excuses_only_what_it_could_have_held():
    cut = call("logs", "starting", {"pod": "db-1"}, truncated=True)
    memory = call("metrics", matrix("memory_bytes", {"db-1": [200 * MIB] * 9}))
    assert statuses("db-1 logged 4,100 errors.", cut)["4,100"] == "unknown"
    assert statuses("db-2 logged 4,100 errors.", cut)["4,100"] == "not_found"
    assert statuses("Memory reached 890 MiB.", cut, memory)["890 MiB"] == "not_found"
    assert marks("I restarted db-1.", cut) == {"restarted db-1": "not_found"}


def test_an_output_that_only_says_it_is_cut_turns_a_refusal_into_a_mark():
    assert marks("It logged 4,100 errors.", call("logs", "starting\n... [TRUNCATED]")) == {"4,100": "doubtful"}


RESTART = call("bash", "restarted", {"command": "kubectl rollout restart deployment/cart -n shop"})
REVIEW = {"type": "review", "decision": "action_taken", "note": "Restarted cart by hand."}


@pytest.mark.parametrize(
    ("text", "step", "status"),
    [
        ("I restarted cart.", RESTART, "found"),
        ("I have restarted the deployment.", RESTART, "found"),
        ("I bounced cart.", call("bash", "deleted", "kubectl delete pod cart-7d9f8b6c5-x2k4q"), "found"),
        ("I restarted cart.", call("restartService", None, {"service": "cart"}), "found"),
        ("I scaled cart.", call("run", "ok", {"args": ["kubectl", "scale", "deploy/cart"]}), "found"),
        ("I reverted the setting.", call("write_config", "ok", {"pool": 5}), "found"),
        ("We restarted cart.", REVIEW, "found"),
        ("I restarted cart.", REVIEW, "not_found"),
        ("We restarted cart.", REVIEW | {"decision": "approved"}, "not_found"),
        ("We scaled cart.", REVIEW, "not_found"),
        ("I rolled cart back.", RESTART, "not_found"),
        ("I restarted db-1.", RESTART, "not_found"),
        ("I restarted cart.", RESTART | {"error": "timed out"}, "not_found"),
        ("I restarted cart.", RESTART | {"output": "Error from server (Forbidden)"}, "not_found"),
        ("I restarted cart.", call("bash", "", {"command": "kubectl get pods | grep -i restart"}), "not_found"),
        ("I restarted cart.", call("bash", "", {"cmd": "kubectl rollout restart deploy/cart --dry-run"}), "not_found"),
        ("I restarted cart.", call("get_restart_count", "3", {"service": "cart"}), "not_found"),
        ("I restarted cart.", call("think", "ok", {"input": "restart cart"}), "not_found"),
    ],
)
def test_an_action_needs_a_call_that_did_it(text, step, status):
    assert [one.status for one in read(text, step).specifics if one.kind == "action"] == [status]


def test_a_receipt_points_at_the_characters_of_a_json_leaf():
    step = call("get", {"items": [{"a/b": "İ paused for 3210ms today"}]})
    [specific] = read("It paused for 3.2 s.", step).specifics
    place = specific.receipt.place
    assert (place.path, step["output"]["items"][0]["a/b"][place.start : place.end]) == (
        "/output/items/0/a~1b",
        "3210ms",
    )


@pytest.mark.parametrize(
    ("text", "step", "changed"),
    [
        ("It took 470 ms.", query("took 470 ms"), query("took 471 ms")),
        ("It took 470 ms.", query({"took_ms": 470}), query({"took": 470})),
        ("It was 7.6 cores.", metric("cores", tikv_2=[7.6] * 9), metric("cores", tikv_2=[7.5] * 9)),
        ("The mean was 3.0 cores.", metric("cores", tikv_2=[2, 4] * 9), metric("cores", tikv_2=[2, 5] * 9)),
    ],
)
def test_a_receipt_does_not_hold_for_other_evidence(text, step, changed):
    [specific] = read(text, step, claim=claimed(last=16)).specifics
    assert not confirm(specific.receipt, lambda _: changed)
    assert not confirm(specific.receipt, lambda _: None)
