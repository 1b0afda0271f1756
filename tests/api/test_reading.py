from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from causelog.domain.contract.policy import Policy
from causelog.ledger.ledger import Ledger
from causelog.proofs import merkle
from causelog.proofs.notes import Seal, Verifier, decoded
from support import steps as s

REPORT = {**s.cpu_report(), "txn": 107505301260286111}
S1 = "/v1/runs/r1/scenarios/s1"


@pytest.fixture
def get(api):
    """The JSON of a request that must succeed."""
    client = api("auditor")
    return lambda path, **query: client.get(path, params=query).raise_for_status().json()


@pytest.fixture
def recorded(ledger):
    steps = s.diagnosis()
    steps[3]["report"] = REPORT
    steps[4]["acquisitionErrors"] = [s.AUTH_ERROR]
    assert all(verdict.accepted for verdict in ledger.record(steps))


def test_a_run_is_the_object_that_show_prints_at_every_cutoff(recorded, get, cli, db):
    fourth = get("/v1/runs/r1/timeline")["steps"][3]
    for query, options, steps in (
        ({}, (), 8),
        ({"asOf": "2026-07-31T18:04:30+08:00"}, ("--as-of", "2026-07-31T10:04:30Z"), 5),
        ({"asOf": "2026-07-31"}, ("--as-of", "2026-07-31"), 0),
        ({"position": fourth["position"]}, ("--position", fourth["position"]), 4),
        ({"recordedBy": "2000-01-01"}, ("--recorded-by", "2000-01-01"), 0),
        ({"recordedBy": fourth["recordedAt"]}, ("--recorded-by", fourth["recordedAt"]), 8),  # one commit
    ):
        view = get("/v1/runs/r1", **query)
        assert (view, view["steps"]) == (cli("show", "r1", "--db", db, "--json", *options).json, steps)


def test_an_offset_works_with_its_plus_unescaped(recorded, api):
    assert api("auditor").get("/v1/runs/r1?asOf=2026-07-31T18:04:30+08:00").json()["steps"] == 5


def test_a_scenario_has_its_checkpoint_inventory_and_artifacts(recorded, get):
    checkpoint = get(f"{S1}/checkpoint")
    assert checkpoint == get("/v1/runs/r1")["scenarios"][0]
    assert (checkpoint["status"], checkpoint["readback"]) == ("suspected", "matches")
    assert [failure["code"] for failure in get(f"{S1}/inventory")["boundedFailures"]] == [s.AUTH_ERROR["code"]]
    cpu = {"ref": s.CPU, "known": True, "queryIds": ["cpu"], "reports": [REPORT]}
    assert get(f"{S1}/artifacts")["artifacts"] == [cpu, {**cpu, "ref": s.TOP, "queryIds": ["top"], "reports": []}]

    early = {"asOf": "2026-07-31T10:03:00Z"}
    assert get(f"{S1}/checkpoint", **early)["status"] is None
    assert get(f"{S1}/inventory", **early) == {"boundedFailures": []}
    assert get(f"{S1}/artifacts", **early)["artifacts"] == [{**cpu, "known": False}]


@pytest.mark.parametrize("name", ["团队/r 1", "a/replay", "100%2F", "a?b#c", "nul\0\n"])
def test_any_text_can_name_a_run_a_ticket_and_a_scenario(name, ledger, get):
    ledger.record([s.run(run=name, ticket=name), s.route(run=name, scenario="场景/1")])
    escaped = quote(name, safe="")
    assert get(f"/v1/runs/{escaped}")["run"] == get(f"/v1/runs/{escaped}/replay")["run"] == name
    assert get(f"/v1/runs/{escaped}/scenarios/场景%2F1/checkpoint")["scenario"] == "场景/1"
    assert get(f"/v1/tickets/{escaped}/known")["rows"][0]["run"] == get("/v1/runs", ticket=name)["runs"][0]["run"]


def test_replay_shows_what_another_policy_changes_and_writes_nothing(db, api, ledger):
    with Ledger(db, Policy(pseudo_ref_prefixes=())) as strict:
        strict.record([s.run(), s.route(), s.question(), s.handoff(artifactRefs=[s.CPU, "attachment:1"])])
    client = api("auditor")
    size, path = ledger.size(), "/v1/runs/r1/replay"
    assert client.get(path).json()["identical"] and client.post(path).json()["identical"]
    fixed = client.post(path, json={}).json()
    assert (fixed["identical"], fixed["after"]["scenarios"][0]["artifactRefs"]) == (False, [s.CPU, s.TOP])
    assert client.post(path, json={"max_roundz": 1}).status_code == client.get(f"{path}?policy=x").status_code == 400
    assert ledger.size() == size


@pytest.mark.parametrize(
    ("path", "status", "says"),
    [
        ("/v1/runs/nope", 404, "no run"),
        ("/v1/runs/r1/scenarios/s9/inventory", 404, "no scenario"),
        (f"{S1}/checkpoint?position=0", 404, "at that cutoff"),
        ("/v1/runs/r1?asOf=10:42", 400, "with its zone"),
        ("/v1/runs/r1?as_of=2026-07-31", 400, "as_of"),
        ("/v1/runs?tiket=OPS-1", 400, "tiket"),
        ("/v1/runs?status=sure", 400, "confirmed"),
        ("/v1/runs?cursor=x", 400, "cursor"),
        ("/v1/runs?limit=0", 400, "limit"),
        ("/v1/runs?ticket=OPS-1&ticket=OPS-2", 400, "once"),
        ("/v1/usage?by=colour", 400, "model"),
        (f"/v1/events?after={2**63}", 400, "after"),
        ("/v1/tickets/OPS-9/report", 404, "No run"),
        ("/v1/tickets/OPS-1/report?asOf=2026-07-31", 400, "asOf"),
        ("/v1/seal", 404, "no seal yet"),
        ("/v1/proofs/inclusion?position=1&size=999", 404, "only"),
        ("/v1/proofs/inclusion?position=1&treeSize=2", 400, "treeSize"),
        ("/v1/proofs/inclusion?position=3&size=2", 404, "not in the tree"),
        ("/v1/proofs/consistency?first=3&second=2", 404, "size"),
        ("/v1/nothing", 404, "openapi.json"),
    ],
)
@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_a_mistake_is_a_problem_that_names_it(path, status, says, recorded, api):
    reply = api("auditor").get(path)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status and says in reply.json()["detail"]


def test_pages_of_runs_hold_still_while_runs_arrive(ledger, get):
    ledger.record([s.run(run=f"r{n}") for n in range(6)])
    pages = [get("/v1/runs", limit=2)]
    while pages[-1]["next"]:
        ledger.record([s.run(run=f"late-{len(pages)}"), s.route(run="r0", scenario=f"s{len(pages)}")])
        pages.append(get("/v1/runs", limit=2, cursor=pages[-1]["next"]))
    assert [[run["run"] for run in page["runs"]] for page in pages] == [["r5", "r4"], ["r3", "r2"], ["r1", "r0"]]


def test_a_consumer_that_resumes_misses_no_event_of_concurrent_writers(db, ledger, get):
    def write(name):
        with Ledger(db) as replica:
            for step in s.diagnosis(name):
                replica.record([step])

    seen, after = [], 0
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, f"r{n}") for n in range(3)]
        while not all(writer.done() for writer in writers) or after < ledger.size():
            page = get("/v1/events", after=after, limit=4)
            seen, after = seen + page["events"], page["next"]
    assert [event["position"] for event in seen] == list(range(1, 1 + 1 + 3 * 9))
    assert seen == get("/v1/events")["events"]
    assert get("/v1/events", after=after) == {"events": [], "cursor": page["cursor"], "next": after, "size": after}


def test_the_proofs_of_the_api_verify_under_its_seals(recorded, get, services):
    old = services.sealer.seal()
    services.ledger.record(s.diagnosis("r2"))
    services.sealer.seal()
    seal = Seal.parse(get("/v1/seal")["note"])
    seal.verify([Verifier.parse(get("/v1/key")["key"])])
    assert seal.size == services.ledger.size() > old.size
    for position in range(1, seal.size + 1):
        found = get("/v1/proofs/inclusion", position=position)
        leaf, proof = merkle.leaf_hash(found["header"].encode()), list(map(decoded, found["proof"]))
        merkle.verify_inclusion(leaf, found["index"], seal.size, proof, seal.root)
    proof = list(map(decoded, get("/v1/proofs/consistency", first=old.size)["proof"]))
    merkle.verify_consistency(old.size, seal.size, proof, old.root, seal.root)


def test_a_bundle_and_an_export_from_the_api_pass_the_commands(recorded, api, get, cli):
    client = api("auditor")
    bundle, transcript = (client.post(f"/v1/runs/r1/{kind}").content for kind in ("bundle", "export"))
    assert cli("verify-bundle", "-", "--key", get("/v1/key")["key"], stdin=bundle).code == 0
    assert cli("check", "-", "--json", stdin=transcript).json["runs"] == [get("/v1/runs/r1")]
