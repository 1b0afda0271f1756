"""What a webhook is sent, as the `standardwebhooks` library reads it."""

import threading
from base64 import b64encode
from pathlib import Path

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from causelog.cli.wiring.outside import build_destinations
from causelog.cli.wiring.settings import load_settings
from causelog.domain.errors import UserError
from causelog.domain.recorded import run_key
from causelog.ledger import erasure
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support import steps
from support.causelog import serving
from support.dispatching import CONSOLE, SECRET, conversation, slack_table, webhook_table
from support.fake_slack import FakeSlack
from support.scripted_http import scripted
from support.servers import eventually

OTHER_SECRET = "whsec_" + b64encode(b"o" * 32).decode()


@pytest.fixture
def endpoint(office):
    """Answers with the statuses in `script`, and then with 200."""
    with scripted(lambda _: (server.script.pop(0) if server.script else 200, {})) as server:
        server.script = []
        office.configure(webhook_table(server.url))
        yield server


def verified(call, secret=SECRET):
    return Webhook(secret).verify(call.body, dict(call.headers))


def received(endpoint, *fields):
    return [tuple(verified(call)["data"].get(field) for field in fields) for call in endpoint.calls]


def test_a_finished_run_is_sent_signed_with_its_conclusion_and_receipts(office, endpoint):
    *unfinished, response = steps.diagnosis("订单/r1")
    office.record(unfinished)
    office.work()
    assert endpoint.calls == []
    office.record([response])
    office.work()

    [call] = endpoint.calls
    message, view = verified(call), office.ledger.view("订单/r1")
    data = message["data"]
    assert (call.path, message["type"], data["run"], data["ticket"]) == ("/in/", "run.finished", "订单/r1", "OPS-1")
    assert data["conclusions"] == [{"status": "suspected", "text": "One scan used the added CPU."}]
    assert (data["found"], data["tally"]) == (view["receipts"]["summary"], view["receipts"]["tally"])
    assert "CPU by digest." in data["unknown"]
    assert data["link"] == f"{CONSOLE}/runs/%E8%AE%A2%E5%8D%95%2Fr1"
    with pytest.raises(WebhookVerificationError):
        verified(call, OTHER_SECRET)
    assert office.topics() == ["Due", "Attempted", "Delivered"]


def test_an_aborted_run_is_sent_as_aborted(office, endpoint):
    office.record([steps.run(), steps.route(), steps.abort()])
    office.work()
    assert received(endpoint, "outcome", "abortReason") == [("aborted", "The ticket was withdrawn.")]


def test_both_secrets_sign_during_a_rotation(office, endpoint, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", f"{OTHER_SECRET} {SECRET}")
    office.restart()
    office.record(conversation())
    office.work()
    assert verified(endpoint.calls[0]) == verified(endpoint.calls[0], OTHER_SECRET)


def test_only_live_runs_that_finish_while_it_is_configured_are_sent(office, endpoint):
    office.configure("")
    office.work()
    office.record(conversation("while-off"))
    *begun, answer = conversation("begun-before")
    office.record(begun)
    office.configure(webhook_table(endpoint.url))
    office.record([answer, *conversation("replay", purpose="replay"), *conversation("drill", purpose="simulation")])
    office.record(conversation("imported"), arrival="import:holmes")
    office.record([steps.answer(run="imported")])
    office.record(conversation("traced"), arrival="otlp")
    office.restart()  # before its first tick
    office.work()
    assert received(endpoint, "run") == [("begun-before",), ("traced",)]


def test_each_retry_has_the_same_id_and_body_and_later_answers_wait_their_turn(office, endpoint):
    endpoint.script = [500, 500, 302]
    office.record(conversation())
    office.work()
    office.work(later=1)
    assert len(endpoint.calls) == 1, "it backs off"
    office.work(later=2)
    office.record([steps.prompt(), steps.answer(text="cart-0 is at 510Mi.")])
    office.restart()
    office.work()
    office.work(later=60)

    *tries, second = [(call.headers["webhook-id"], call.body) for call in endpoint.calls]
    assert len(tries) == 4 and len(set(tries)) == 1 and second[0] != tries[0][0]
    assert verified(endpoint.calls[-1])["data"]["conclusions"][0]["text"] == "cart-0 is at 510Mi."
    assert (office.topics().count("Failed"), office.topics().count("Delivered")) == (2, 2)


def test_an_unsupported_answer_is_no_conclusion(office, endpoint):
    assert not office.record(conversation(answer="cart-0 used 975 MiB."))[-1].accepted
    office.record([steps.answer(text=7)])  # malformed, so it is no answer at all
    office.work()
    [(conclusions, unsupported, not_found)] = received(endpoint, "conclusions", "unsupportedAnswer", "notFound")
    assert (conclusions, unsupported) == ([], "cart-0 used 975 MiB.") and "975" in not_found[0]


def test_an_erasure_is_announced_and_stops_what_was_not_sent(office, endpoint):
    office.record(conversation("sent"))
    office.work()
    endpoint.script = [503]
    office.record(conversation("tried"))
    office.work()
    office.record(conversation("unseen"))
    for run in ("sent", "tried", "unseen"):
        erasure.erase(office.ledger, run, "Asked for.")
    office.work(later=60)

    later = [verified(call) for call in endpoint.calls[2:]]
    assert {(one["type"], one["data"]["key"]) for one in later} == {
        ("run.erased", run_key(run)) for run in ("sent", "tried")
    }
    kept = "".join(recorded.event.model_dump_json() + recorded.subject for recorded in office.events())
    assert not [word for word in ("cart-0", "OPS-1", "tried", "log server") if word in kept + str(later)]


def test_a_message_that_the_endpoint_calls_gone_is_not_sent_again(office, endpoint):
    endpoint.script = [410]
    office.record(conversation())
    office.work()
    office.work(later=86400)
    assert (len(endpoint.calls), office.topics()[-1]) == (1, "Dropped")


def test_killing_the_server_mid_delivery_loses_no_message(postgres):
    slack, killed = FakeSlack(), threading.Event()
    slack.faults["chat.postMessage"] = [lambda carry_out: (carry_out(), killed.wait())[0]]
    with Ledger(db := postgres.new_database()) as ledger:
        token = Tokens(ledger).create("runner")[0]
    with scripted(lambda _: killed.wait()) as hook, scripted(slack.answer) as api:
        Path("causelog.toml").write_text(webhook_table(hook.url) + slack_table(api.url))
        with serving(db, "log", CAUSELOG_LEASE_SECONDS="2") as server, server.client(token) as client:
            try:
                client.post("/v1/steps", json=[*conversation("r1"), *conversation("r2")]).raise_for_status()
                eventually(lambda: hook.calls and slack.messages)
                server.kill()
            finally:
                killed.set()
            server.start()
            with Ledger(db) as ledger:
                eventually(lambda: sum(one.topic == "MessageDelivered.v1" for one in ledger.feed(0)) >= 4, 90)

    ids = [(verified(call)["data"]["run"], call.headers["webhook-id"]) for call in hook.calls]
    assert ids.count(ids[0]) >= 2 and sorted(run for run, _ in set(ids)) == ["r1", "r2"]
    assert sorted("/runs/r1|" in shown for shown in slack.shown()) == [False, True]


def test_the_demos_store_reaches_no_destination(home, endpoint):
    home.mkdir(exist_ok=True)
    with Ledger(str(home / "demo.db")) as demo, Ledger(str(home / "ledger.db")) as real:
        assert [len(build_destinations(load_settings(), ledger)) for ledger in (demo, real)] == [0, 1]


@pytest.mark.parametrize(
    ("variable", "value", "table", "advice"),
    [
        ("HOOK_SECRET", "", webhook_table("http://127.0.0.1"), "HOOK_SECRET is not set"),
        ("HOOK_SECRET", "hunter2", webhook_table("http://127.0.0.1"), "24 to 64 bytes"),
        ("HOOK_SECRET", SECRET, webhook_table("http://u:hunter2@127.0.0.1"), "no password"),
        ("CAUSELOG_PUBLIC_URL", "", slack_table("http://127.0.0.1"), "Set CAUSELOG_PUBLIC_URL"),
        ("SLACK_TOKEN", "hunter2", slack_table("http://127.0.0.1").replace("C0", "#c"), "the channel's id"),
        ("SLACK_TOKEN", "hunter2", '[destinations.mail]\nkind = "smtp"', "Use webhook or slack"),
    ],
)
def test_a_mistake_in_the_table_is_explained_without_the_secret(office, monkeypatch, variable, value, table, advice):
    monkeypatch.setenv(variable, value)
    with pytest.raises(UserError, match=advice) as refused:
        office.configure(table)
    assert "hunter2" not in str(refused.value)
