import json
import random
from base64 import b64decode
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from causelog.ledger.integrity.bundles import verify_bundle
from causelog.proofs.merkle import ProofError
from causelog.proofs.notes import Seal, Verifier
from support import steps
from support.tampering import Forger

ODD = "订单 \0 \u2028 😀"


@pytest.fixture
def made(cli):
    """Bundles of two interleaved runs as lists of lines, and a second, later one of the first run."""
    both = zip(steps.diagnosis("r1", context=ODD), steps.diagnosis("r2"), strict=True)
    cli("import", "-", stdin=[*(step for pair in both for step in pair), steps.question()])
    Path("key").write_text(cli("key").out)

    def bundle(run):
        assert cli("bundle", run, "-o", "made").code == 0
        return [json.loads(line) for line in Path("made").read_bytes().splitlines()]

    early, other = bundle("r1"), bundle("r2")
    cli("import", "-", stdin=[steps.review(decision="incorrect")])
    return {"early": early, "other": other, "whole": bundle("r1")}


def check(cli, lines, *options):
    Path("bundle").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return cli("verify-bundle", "bundle", "--key", "key", *options)


def changed(lines, index, **fields):
    return [*lines[:index], {**lines[index], **fields}, *lines[index + 1 :]]


def replaced(lines, index, field, old, new):
    assert old in lines[index][field]
    return changed(lines, index, **{field: lines[index][field].replace(old, new)})


CORPUS = {
    "a body edited": lambda b, _: replaced(b, 3, "body", "CPU", "RAM"),
    "a header edited": lambda b, _: replaced(b, 3, "header", '"import"', '"api"'),
    "a body withheld": lambda b, _: changed(b, 3, body=None, salt=None),
    "a body emptied": lambda b, _: changed(b, 3, body=""),
    "a salt withheld": lambda b, _: changed(b, 3, salt=None),
    "a proof withheld": lambda b, _: changed(b, 3, proof=[]),
    "a proof of another event": lambda b, _: changed(b, 3, proof=b[4]["proof"]),
    "a field added": lambda b, _: changed(b, 3, note="Approved."),
    "the first event left out": lambda b, _: [b[0], *b[2:]],
    "the review left out": lambda b, _: [*b[:-2], b[-1]],
    "the end left out": lambda b, _: b[:-1],
    "cut back to an earlier bundle's end": lambda b, _: b[:-2],
    "every event left out": lambda b, _: b[:1],
    "nothing at all": lambda b, _: [],
    "the seal left out": lambda b, _: b[1:],
    "an event repeated": lambda b, _: [*b[:4], *b[3:]],
    "two events swapped": lambda b, _: [*b[:3], b[4], b[3], *b[5:]],
    "an event of another run": lambda b, made: [*b[:3], made["other"][3], *b[4:]],
    "an earlier seal": lambda b, made: [made["early"][0], *b[1:]],
    "the seal's size edited": lambda b, _: replaced(b, 0, "seal", "\n23\n", "\n24\n"),
    "the signature left out": lambda b, _: changed(b, 0, seal=b[0]["seal"].split("—")[0]),
    "another format": lambda b, _: changed(b, 0, format="causelog-bundle/2"),
}


def test_each_tampered_bundle_is_caught(made, cli):
    assert check(cli, made["whole"]).code == 0
    for name, forge in CORPUS.items():
        found = check(cli, forge(made["whole"], made))
        assert found.code == 1 and found.out.startswith("FAULT"), name


def test_a_bundle_is_checked_and_replayed_with_no_store(db, cli, monkeypatch):
    name = "团队/r1"
    cli("import", "-", "--db", db, stdin=[*steps.diagnosis(name, context=ODD), steps.question(run=name)])
    key, shown = cli("key", "--db", db).out.strip(), cli("show", name, "--db", db, "--json").json
    assert cli("bundle", name, "-o", "bundle", "--db", db).code == 0
    monkeypatch.setenv("CAUSELOG_HOME", "auditor")
    found = cli("verify-bundle", "bundle", "--key", key, "--json")
    assert found.code == 0 and found.json["replay"]["after"] == shown
    assert not Path("auditor").exists()


def test_a_bundle_ends_with_its_own_event_under_a_seal_of_exactly_that_size(made):
    last = json.loads(made["whole"][-1]["header"])
    assert (last["topic"], last["position"]) == ("RunBundled.v1", Seal.parse(made["whole"][0]["seal"]).size)
    assert "r2" not in "".join(entry["body"] for entry in made["whole"][1:]).split('"')


def test_a_checker_written_from_the_documented_format_agrees(made):
    head, *entries = made["whole"]
    text, signature = head["seal"].split("\n\n")
    public = Ed25519PublicKey.from_public_bytes(b64decode(Path("key").read_text().split("+", 2)[2])[1:])
    public.verify(b64decode(signature.split()[-1])[4:], f"{text}\n".encode())
    _, size, root = text.split("\n")
    for entry in entries:
        header = json.loads(entry["header"])
        assert sha256(b64decode(entry["salt"]) + entry["body"].encode()).hexdigest() == header["commitment"]
        node, index, last = sha256(b"\0" + entry["header"].encode()).digest(), header["position"] - 1, int(size) - 1
        for sibling in map(b64decode, entry["proof"]):
            while index == last and index % 2 == 0:  # a node with no right sibling moves up as it is
                index, last = index // 2, last // 2
            node = sha256(b"\1" + (sibling + node if index % 2 else node + sibling)).digest()
            index, last = index // 2, last // 2
        assert node == b64decode(root)


def test_another_stores_key_does_not_verify_it(made, cli):
    cli("migrate", "--db", "other.db")
    Path("key").write_text(cli("key", "--db", "other.db").out)
    assert "no trusted key" in check(cli, made["whole"], "--json").json["fault"]


def test_a_bundle_saved_on_windows_still_verifies(made, cli):
    Path("saved").write_bytes(b"\xef\xbb\xbf" + Path("made").read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert cli("verify-bundle", "saved", "--key", "key").code == 0


def test_a_bundle_cannot_overwrite_the_store(made, cli, home):
    assert cli("bundle", "r1", "-o", home / "ledger.db").code == 2
    assert cli("verify").code == 0


def test_an_edited_store_can_still_be_searched_and_its_bundle_is_refused(made, cli, home):
    edit = "UPDATE causelog_events SET body = replace(body, 'export', 'import')"
    Forger(str(home / "ledger.db")).sql(edit)  # SQLite's replace leaves text, not bytes
    assert len(cli("runs", "--text", "import query", "--json").json["runs"]) == 2
    assert cli("bundle", "r1", "-o", "edited").code == 0
    assert "was edited" in cli("verify-bundle", "edited", "--key", "key").out


def test_a_bundle_that_cannot_be_sealed_leaves_an_old_backup_as_it_is(made, cli):
    cli("backup", "old.db")
    cli("import", "-", stdin=[steps.review()])
    before = cli("verify", "--db", "old.db", "--json").json
    assert cli("bundle", "r1", "-o", "late", "--db", "old.db").code == 2
    assert cli("verify", "--db", "old.db", "--json").json == before


def mutated(rng, data):
    at = rng.randrange(len(data))
    junk = rng.choice([b"null", b"-1", b"1e999", b"[" * 5000, b'"', b"\\ud800", b"\n", b"\xff", b"\0", b"{}", b"true"])
    start = rng.randrange(len(data))
    return rng.choice(
        [
            data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :],
            data[:at] + junk + data[at + rng.randrange(12) :],
            data[:at] + data[start : start + rng.randrange(3000)] + data[at:],
            data[:at] + data[at + rng.randrange(1, 3000) :],
            data[:at],
        ]
    )


def test_a_fuzzed_bundle_is_refused_or_says_exactly_the_same(made):
    data, keys, rng = Path("made").read_bytes(), [Verifier.parse(Path("key").read_text())], random.Random(3)
    history, refused = verify_bundle(data.split(b"\n"), keys).history, 0
    for _ in range(2000):
        try:
            assert verify_bundle(mutated(rng, data).split(b"\n"), keys).history == history
        except ProofError:
            refused += 1
    assert refused > 1900


@pytest.mark.parametrize("value", [None, True, -1, 1.5, 2**70, "", "x", [], {}])
def test_a_header_field_of_any_type_is_refused_without_a_crash(value, made):
    keys, header = [Verifier.parse(Path("key").read_text())], json.loads(made["whole"][1]["header"])
    for forged in (value, *({**header, field: value} for field in header)):
        with pytest.raises(ProofError):
            verify_bundle([json.dumps(x).encode() for x in changed(made["whole"], 1, header=json.dumps(forged))], keys)
