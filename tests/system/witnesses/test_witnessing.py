"""Having seals witnessed: when, with what, and what a refusal or an outage does."""

import shutil
import threading
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import httpx
import pytest

from causelog.cli.wiring.outside import build_witnesses
from causelog.cli.wiring.settings import load_settings
from causelog.cli.wiring.store import make_sealer
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from causelog.proofs.notes import Seal
from support import steps
from support.causelog import PLAIN, samples, serving
from support.console_pages import parsed
from support.servers import eventually
from support.tampering import rewrite_and_reseal, sql
from support.witnesses import Authority, posted_to


def stamped_sizes(db):
    return [size for (size,) in sql(db, "SELECT size FROM causelog_stamps ORDER BY size")]


def test_only_a_tree_head_leaves(cosigned, authority, tlog, cli):
    sent = []

    def relay(body):
        sent.append(body)
        reply = httpx.post(f"{tlog.url}/add-checkpoint", content=body, **PLAIN)
        return reply.status_code, reply.content

    with posted_to(relay) as url:
        Path("causelog.toml").write_text(authority.table() + tlog.table(url=url))
        seal = Seal.parse(cli("seal").out)
    assert sent == [f"old 0\n\n{seal.note}".encode()]
    assert sha256(seal.head.encode()).digest() in authority.queries[-1] and len(authority.queries[-1]) < 80


def test_the_worker_asks_once_an_interval_and_only_if_the_log_grew(authority, db):
    Path("causelog.toml").write_text(authority.table() + "interval_seconds = 600\n")
    ahead = timedelta()
    with Ledger(db, clock=lambda: datetime.now(UTC) + ahead) as ledger:

        def tick_after_a_restart(*recorded):
            ledger.record(recorded)
            make_sealer(load_settings(), ledger).seal()
            [worker] = build_witnesses(load_settings(), ledger)
            worker.tick(ledger.lease(worker.name))
            return stamped_sizes(db)

        assert tick_after_a_restart() == []
        assert tick_after_a_restart(steps.run()) == [1]
        assert tick_after_a_restart(steps.route()) == [1]
        ahead = timedelta(seconds=601)
        assert tick_after_a_restart() == [1, 2]
        ahead, asked = timedelta(days=1), len(authority.queries)
        assert tick_after_a_restart() == [1, 2] and len(authority.queries) == asked


@pytest.mark.parametrize("more", [[], [steps.review()]], ids=["of the same size", "that has grown"])
def test_the_witness_refuses_a_fork(cosigned, cli, store, more):
    assert cli("seal").code == 0
    rewrite_and_reseal(cli, store, position=3)
    sql(store, "DELETE FROM causelog_stamps")
    cli("import", "-", stdin=more)
    refused = cli("seal")
    assert refused.code == 1 and "FORK" in refused.err
    assert cli("verify", *cosigned).code == 1


def test_the_witness_refuses_a_restore_that_lost_what_it_signed(cosigned, cli, store, home):
    cli("backup", "old.db")
    cli("import", "-", stdin=steps.diagnosis("r2"))
    cli("seal")
    shutil.rmtree(home / "seals")
    refused = cli("seal", "--db", "old.db")
    assert refused.code == 1 and "18 events, and this log is shorter" in refused.err


def test_a_lost_stamp_and_an_overtaken_seal_are_no_fork(cosigned, cli, store):
    first = Seal.parse(cli("seal").out)
    sql(store, "DELETE FROM causelog_stamps")
    cli("import", "-", stdin=steps.diagnosis("r2"))
    assert cli("seal").code == 0
    with Ledger(store) as ledger:
        [worker] = build_witnesses(load_settings(), ledger)
        worker.witness(first)
    assert set(stamped_sizes(store)) == {18}


def test_a_witness_that_gives_no_good_stamp_is_named_and_the_seal_stands(store, authority, tlog, cli):
    with (
        posted_to(lambda _: (503, b"")) as down,
        posted_to(lambda _: (200, b"<html>")) as other_server,
        Authority("declining", digests="sha512").serving() as declining,
    ):
        tables = {
            "answered 503": authority.table("a", down),
            "did not answer as a time-stamping authority": authority.table("b", other_server),
            "declined the request": declining.table("c"),
            "do not lead to root_file": declining.table("d", authority.url),
            "does not know this store": tlog.table("e"),
            "gave a stamp that does not hold": tlog.table("f", other_server),
        }
        Path("causelog.toml").write_text("".join(tables.values()))
        sealed = cli("seal")
    assert (sealed.code, Seal.parse(sealed.out).size, stamped_sizes(store)) == (0, 9, [])
    assert [problem in line for problem, line in zip(tables, sealed.err.splitlines(), strict=True)] == [True] * 6


def test_a_server_is_not_held_up_by_a_witness_that_hangs_and_reports_a_fork(cosigned, authority, tlog, cli, store):
    cli("seal")
    rewrite_and_reseal(cli, store, position=3)
    with Ledger(store) as ledger:
        token = Tokens(ledger).create("admin")[0]
    released = threading.Event()
    with posted_to(lambda _: released.wait() and (503, b"")) as hanging:
        tables = (authority.table(), authority.table("slow", hanging), tlog.table())
        Path("causelog.toml").write_text("".join(f"{table}interval_seconds = 1\n" for table in tables))
        with serving(store, "log") as server, server.client(token) as client:
            try:
                client.post("/v1/steps", json=steps.diagnosis("r2")).raise_for_status()
                size = samples(client)["causelog_log_events"]
                eventually(lambda: max(stamped_sizes(store)) >= size)
                eventually(lambda: samples(client)["causelog_witnesses_refusing"] == 1)
            finally:
                released.set()
            eventually(lambda: samples(client)["causelog_witnesses_failing"] == 1)
            peer, _, time = client.get("/v1/witnesses").json()["witnesses"]
            page = parsed(client.get("/integrity"))
    assert (peer["state"], peer["size"], time["state"]) == ("refused", 9, "stamped")
    assert "refuses this log as a fork" in page.one("#fork").text
    assert time["name"] in page.one("#witnesses").text and "answered 503" in page.one("#witnesses").text
    assert "witness_refused_fork" in {line["event"] for line in server.logged()}


def test_a_refusal_stands_while_the_witness_is_down(cosigned, tlog, cli, store):
    cli("seal")
    rewrite_and_reseal(cli, store, position=3)
    assert cli("seal").code == 1
    with posted_to(lambda _: (503, b"")) as down:
        Path("causelog.toml").write_text(tlog.table(url=down))
        cli("seal")
    [(problem, refused_at)] = sql(store, "SELECT problem, refused_at FROM causelog_witnesses")
    assert refused_at and "does not extend" in problem


def test_the_demos_store_reaches_no_witness(authority, cli, home, monkeypatch):
    Path("causelog.toml").write_text(authority.table())
    home.mkdir()
    asked = len(authority.queries)
    for name in ("demo.db", "demo-2.db"):
        cli("import", "-", "--db", home / name, stdin=steps.diagnosis())
        assert Seal.parse(cli("seal", "--db", f"home/{name}").out).size == 9
    assert len(authority.queries) == asked


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ('[witnesses]\nkind = "tlog"', "Put it under a name"),
        ('[witnesses.w]\nkind = "notary"', "Use rfc3161 or tlog"),
        ('[witnesses.w]\nkind = "tlog"\nurl = "http://127.0.0.1"\nkey = "x"', "not a witness's"),
        ('[witnesses.w]\nkind = "rfc3161"\nurl = "http://127.0.0.1"\nroot_file = "ledger.key"', "as a PEM file"),
        ('[witnesses.w]\nkind = "rfc3161"\nurl = "http://127.0.0.1"', "root_file"),
    ],
)
def test_a_mistake_in_the_table_is_explained(store, cli, table, advice):
    Path("causelog.toml").write_text(table)
    refused = cli("seal")
    assert refused.code == 2 and advice in refused.err
