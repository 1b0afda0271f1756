"""What an auditor learns from stamps, with no network and no trust in the operator."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from causelog.ledger.ledger import Ledger
from causelog.proofs.merkle import ProofError
from causelog.proofs.notes import Seal, decoded, encoded
from causelog.proofs.stamps import TimeRoots
from support import steps
from support.servers import eventually
from support.tampering import Forger, rewrite_and_reseal, sql
from support.witnesses import Authority


def bundle(cli, run="r1"):
    assert cli("bundle", run, "-o", "run.bundle").code == 0
    return json.loads(Path("run.bundle").read_bytes().splitlines()[0])


def verify_bundle(cli, *options):
    return cli("verify-bundle", "run.bundle", "--key", "ledger.key", *options)


def replace_head(head):
    _, *events = Path("run.bundle").read_text().splitlines()
    Path("run.bundle").write_text("\n".join([json.dumps(head), *events]))


def test_a_store_and_its_bundle_existed_by_the_witnesss_time(trust, cli, store, monkeypatch):
    before = datetime.now(UTC).replace(microsecond=0)
    assert "existed by" in cli("seal").err
    bundle(cli)
    Path("causelog.toml").unlink()
    monkeypatch.setenv("CAUSELOG_HOME", "auditor")  # which has no key

    [witnessed] = cli("verify", "--db", store, "--json", *trust).json["witnessed"]
    assert witnessed["events"] == 9 and witnessed["witness"] in ("CN=signer", "w.test/w1")
    assert before <= datetime.fromisoformat(witnessed["existedBy"]) <= datetime.now(UTC)
    sentence = f"existed by {witnessed['existedBy']}, according to {witnessed['witness']}."
    for checked in (cli("verify", "--db", store, *trust), verify_bundle(cli, *trust)):
        assert checked.code == 0 and sentence in checked.out
    unasked = verify_bundle(cli)
    assert unasked.code == 0 and "existed by" not in unasked.out and "Not checked" in unasked.out


def test_a_history_rewritten_under_the_right_key_is_caught_by_a_stamp_alone(trust, cli, store):
    cli("seal")
    cli("import", "-", stdin=steps.diagnosis("r2"))
    cli("seal")
    rewrite_and_reseal(cli, store, position=12)
    assert cli("verify", "--key", "ledger.key").code == 0

    found = cli("verify", "--key", "ledger.key", "--json", *trust)
    assert found.code == 1 and found.json["witnessed"] == []
    assert [(fault["kind"], fault["position"]) for fault in found.json["faults"]] == [("stamp", 10)]
    bundle(cli, "r2")
    assert verify_bundle(cli).code == 0
    refused = verify_bundle(cli, *trust)
    assert refused.code == 1 and "another history" in refused.out

    sql(store, "DELETE FROM causelog_stamps")
    bundle(cli, "r2")
    for missing in (cli("verify", *trust), verify_bundle(cli, *trust)):
        assert missing.code == 1 and "no stamp" in missing.out.lower()


def test_a_log_cut_short_together_with_its_seals_is_caught_by_a_stamp(timed, cli, store, monkeypatch):
    cli("import", "-", stdin=steps.diagnosis("r2"))
    cli("seal")
    Forger(store).sql("DELETE FROM causelog_events WHERE position > 9")
    sql(store, "DELETE FROM causelog_seals WHERE size > 9")
    monkeypatch.setenv("CAUSELOG_HOME", "auditor")
    found = cli("verify", "--db", store, "--key", "ledger.key", "--json", *timed).json
    assert [fault["kind"] for fault in found["faults"]] == ["cut_short"]


def test_an_old_event_that_is_stamped_late_or_never_fails_within(authority, cli):
    with Ledger("old.db", clock=lambda: datetime.now(UTC) - timedelta(days=3)) as ledger:
        ledger.record(steps.diagnosis())
    Path("causelog.toml").write_text(authority.table())
    Path("kept.seal").write_text(cli("seal", "--db", "old.db").out)
    verify = ("verify", "--db", "old.db", "--time-root", authority.root)

    wait = cli(*verify, "--json").json["witnessed"][0]["longestWait"]
    assert (wait["position"], round(wait["seconds"] / 86400)) == (1, 3)
    assert cli(*verify, "--within", 60).code == 1
    assert cli(*verify, "--within", 60, "--against", "kept.seal").code == 0

    with Ledger("old.db", clock=lambda: datetime.now(UTC) - timedelta(days=2)) as ledger:
        ledger.record([steps.review()])
    assert "has not stamped the last 1 event" in cli(*verify).out
    assert cli(*verify, "--within", 60, "--against", "kept.seal", "--json").json["faults"][0]["position"] == 10


def test_a_bundle_carries_the_earliest_stamp_that_covers_its_run(timed, cli):
    assert "No stamp from time" in cli("bundle", "r1", "-o", "run.bundle").err
    for run in ("r2", "r3"):
        cli("seal")
        cli("import", "-", stdin=steps.diagnosis(run))
    cli("seal")
    assert [stamp["size"] for stamp in bundle(cli, "r2")["stamps"]] == [19]
    assert [stamp["size"] for stamp in bundle(cli, "r2")["stamps"]] == [19], "an earlier bundle adds nothing to a run"

    cli("import", "-", stdin=[steps.review(run="r2")])
    assert "covers the whole run yet" in cli("bundle", "r2", "-o", "run.bundle").err
    assert verify_bundle(cli, *timed).code == 1
    size = Seal.parse(cli("seal").out).size
    assert [stamp["size"] for stamp in bundle(cli, "r2")["stamps"]] == [19, size]
    assert verify_bundle(cli, *timed).code == 0


def test_each_tampered_stamp_of_a_bundle_is_caught(trust, cli):
    cli("seal")
    cli("import", "-", stdin=steps.diagnosis("r2"))
    cli("seal")
    [too_early], head = bundle(cli, "r1")["stamps"], bundle(cli, "r2")
    [stamp] = head["stamps"]
    data = decoded(stamp["stamp"])
    forgeries = [
        {"size": 17},
        {"size": 10**30},
        {"root": too_early["root"]},
        {"proof": []},
        {"stamp": too_early["stamp"]},
        {"stamp": encoded(data[:-9] + bytes([data[-9] ^ 1]) + data[-8:])},
        {"stamp": encoded(data[:40])},
        {"stamp": "?"},
        {"kind": "other"},
        too_early,
    ]
    assert verify_bundle(cli, *trust).code == 0
    for forged in forgeries:
        replace_head({**head, "stamps": [{**stamp, **forged}]})
        found = verify_bundle(cli, *trust)
        assert found.code == 1 and found.out.startswith("FAULT"), forged


def test_a_fuzzed_time_stamp_is_refused_or_says_exactly_the_same(timed, authority, cli, store):
    head = Seal.parse(cli("seal").out).head
    [(data,)] = sql(store, "SELECT data FROM causelog_stamps")
    roots, rng = TimeRoots(authority.root.read_bytes()), random.Random(1)
    said, refused = roots.check(head, data), 0
    for at in rng.sample(range(len(data)), 600):
        try:
            assert roots.check(head, data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]) in (
                said,
                None,
            )
        except ProofError:
            refused += 1
    assert refused > 200


def test_every_witness_that_the_auditor_names_is_needed_and_no_other(cosigned, authority, tlog, cli):
    stranger = Authority("stranger")  # whose certificates have the same names
    with Authority("second").serving() as second:
        Path("causelog.toml").write_text(authority.table() + second.table("second") + tlog.table())
        cli("seal")
    bundle(cli)
    Path("witness.key").write_bytes(b"\xef\xbb\xbf" + tlog.key.encode() + b"\r\n")
    Path("root.pem").write_bytes(b"\xef\xbb\xbf" + authority.root.read_bytes().replace(b"\n", b"\r\n"))
    both = ("--time-root", "root.pem", "--witness", "witness.key")
    assert len(cli("verify", "--json", *both).json["witnessed"]) == 2
    assert len(verify_bundle(cli, "--json", *both).json["witnessed"]) == 2
    assert cli("verify", *both, "--time-root", stranger.root).code == 1
    assert verify_bundle(cli, *both, "--time-root", stranger.root).code == 1


def test_a_stamp_outlives_the_authoritys_certificates(store, cli):
    for seconds in (2, 10, 60):  # a busy machine may not get the stamp in time
        with Authority(f"tsa-{seconds}", timedelta(seconds=seconds)).serving() as authority:
            Path("causelog.toml").write_text(authority.table())
            sealed = cli("seal")
        if "existed by" in sealed.err:
            break
    (authority.folder / "head").write_text(Seal.parse(sealed.out).head)
    (authority.folder / "stamp").write_bytes(decoded(bundle(cli)["stamps"][0]["stamp"]))
    by_openssl = ("-verify", "-data", "head", "-in", "stamp", "-CAfile", "root.pem")
    eventually(lambda: datetime.now(UTC) > authority.expires + timedelta(seconds=1), 90)

    assert b"certificate has expired" in authority.openssl(*by_openssl).stderr
    assert authority.openssl(*by_openssl, "-attime", str(int(authority.expires.timestamp()) - 1)).returncode == 0
    assert verify_bundle(cli, "--time-root", authority.root).code == 0
    assert cli("verify", "--time-root", authority.root).code == 0
    with authority.serving():
        Path("causelog.toml").write_text(authority.table())
        assert "does not hold" in cli("seal").err, "an expired authority makes no new stamp"


def test_stamps_go_through_a_backup_into_either_database(timed, cli, db):
    cli("seal")
    cli("backup", "backup.db")
    assert cli("restore", "backup.db", "--db", db).code == 0
    cli("import", "-", "--db", db, stdin=steps.diagnosis("r2"))
    cli("seal", "--db", db)
    [witnessed] = cli("verify", "--db", db, "--json", *timed).json["witnessed"]
    assert (witnessed["events"], witnessed["stamps"]) == (18, 2)


def test_a_released_store_has_no_stamp_until_it_is_migrated(authority, cli):
    Path("old.db").write_bytes((Path(__file__).parents[2] / "fixtures" / "format-1" / "store.db").read_bytes())
    Path("causelog.toml").write_text(authority.table())
    verify = ("verify", "--db", "old.db", "--time-root", authority.root)
    assert cli(*verify).code == 1
    assert "causelog migrate" in cli("seal", "--db", "old.db").err
    cli("migrate", "--db", "old.db")
    assert cli("seal", "--db", "old.db").code == cli(*verify).code == 0


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("--time-root", "ledger.key"), "no certificate"),
        (("--witness", "ledger.key"), "not a witness's"),
        (("--within", "5"), "Add --time-root"),
    ],
)
def test_a_mistaken_option_is_explained(store, cli, options, advice):
    refused = cli("verify", *options)
    assert refused.code == 2 and advice in refused.err
