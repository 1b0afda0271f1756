import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from causelog.domain.contract.policy import Policy
from causelog.domain.errors import Unavailable
from support import steps as s
from support.causelog import serving
from support.servers import eventually
from support.tampering import sql

RAW = "raw-report-text"
SIBLING = "sibling-scenario-text"


def minted(client, role, **asked):
    return client.post("/v1/tokens", json={"role": role, "run": "r1", "scenario": "s1", **asked})


@pytest.fixture
def runner(api):
    """Two scenarios of one run, and the same scenario id in another run."""
    client = api("runner", name="agent")
    sibling = [s.route(scenario="s2"), s.question(scenario="s2", question=SIBLING)]
    client.post("/v1/steps", json=[s.run(), s.route(), *sibling, s.run(run="r2"), s.route(run="r2")])
    return client


@pytest.fixture
def holder(app):
    return lambda reply: TestClient(app, headers={"Authorization": f"Bearer {reply.json()['token']}"})


@pytest.fixture
def agents(runner, holder):
    return holder(minted(runner, "evidence")), holder(minted(runner, "diagnostic"))


def send(client, step):
    return client.post("/v1/steps", json=step).status_code


def test_a_diagnostic_token_reads_no_report_through_a_hint_or_a_receipt(runner, agents):
    evidence, diagnostic = agents
    report = {"hidden_key": "tikv-2 memory reached 510 MiB at 7.64 cores, raw words"}
    assert send(diagnostic, s.question()) == send(runner, s.query(report=report)) == 200
    assert send(evidence, s.handoff(facts=[])) == 200
    claims = [s.claim(statement="Memory on tikv-2 reached 890 MiB."), s.claim(statement="It hit 7.6 cores.")]
    packet = s.packet(id="guess", status="inconclusive", observations=claims)

    replies = [diagnostic.post(path, json=packet).text for path in ("/v1/steps?dryRun=true", "/v1/steps", "/v1/steps")]
    for reply in replies:
        assert "890 MiB" in reply and '"receipt"' in reply
        assert [text for text in ("510", "7.64", "hidden_key", "raw words") if text in reply] == []
    assert "510" in runner.post("/v1/steps", json=packet).text


@pytest.mark.parametrize("rules", [1, 2])
def test_an_agent_is_given_the_schemas_of_its_runs_ruleset(ledger, api, holder, rules):
    ledger.policy = Policy(rules=rules)
    runner = api("runner", name="agent")
    runner.post("/v1/steps", json=[s.run(), s.route()])
    schema = holder(minted(runner, "diagnostic")).get("/v1/scope").json()["schemas"]["packet"]

    assert ("workload" in schema["required"]) == (rules == 1)


def test_two_scoped_agents_diagnose_and_each_sees_only_its_part(runner, agents):
    evidence, diagnostic = agents
    assert send(diagnostic, s.question()) == send(runner, s.top_query()) == 200
    assert send(runner, s.query(report={**s.cpu_report(), "note": RAW})) == 200
    assert send(evidence, s.handoff(summary="A refused handoff.", round=2)) == 422
    assert send(evidence, s.acquisition_error()) == send(evidence, s.handoff()) == 200
    refinement = {"required": True, "question": "Which client sent it?", "stopCondition": "A client is seen."}
    assert send(diagnostic, s.packet(evidenceRefinement=refinement)) == 200

    seen = evidence.get("/v1/scope")
    assert (seen.json()["round"], seen.json()["question"]["question"]) == (2, "Which client sent it?")
    assert (seen.json()["route"]["entity"], set(seen.json()["schemas"])) == (s.TIKV, {"handoff", "acquisition_error"})
    decision = (s.MECHANISM["statement"], "confirmed", "evidenceRefinement", "attribution")
    assert [text for text in (RAW, SIBLING, "Orders API", "What used the CPU?", *decision) if text in seen.text] == []

    seen = diagnostic.get("/v1/scope")
    assert (seen.json()["context"], set(seen.json()["schemas"])) == (s.run()["context"], {"question", "packet"})
    assert [handoff["summary"] for handoff in seen.json()["handoffs"]] == [s.handoff()["summary"]]
    assert RAW not in seen.text and SIBLING not in seen.text

    assert send(evidence, s.handoff(round=2)) == send(diagnostic, s.packet()) == 200
    assert (evidence.get("/v1/scope").json()["state"], evidence.get("/v1/scope").json()["question"]) == ("closed", None)


@pytest.mark.parametrize(
    "elsewhere", [{"scenario": "s2"}, {"run": "r2"}, {"run": "new"}, {"scenario": None}, {"scenario": ["s1"]}]
)
def test_a_scoped_token_writes_nothing_outside_its_scenario(elsewhere, agents, ledger):
    size = ledger.size()
    for agent, step in zip(agents, (s.acquisition_error, s.question), strict=True):
        assert send(agent, step(**elsewhere)) == 403
        assert agent.post("/v1/steps?dryRun=true", json=step(**elsewhere)).status_code == 403
    assert ledger.size() == size


def test_an_array_smuggles_no_step_past_the_scope(agents, ledger):
    sent = [s.packet(), s.acquisition_error(), s.acquisition_error(scenario="s2"), s.abort(scenario="s1")]
    verdicts = agents[0].post("/v1/steps", json=sent).json()["verdicts"]
    assert [verdict.get("error", {}).get("status") for verdict in verdicts] == [403, None, 403, 403]
    assert [len(scenario["boundedFailures"]) for scenario in ledger.view("r1")["scenarios"]] == [1, 0]


def test_the_scope_of_an_erased_run_is_gone(agents, api):
    api("admin").post("/v1/runs/r1/erase", json={"reason": "Asked."})
    assert [agent.get("/v1/scope").status_code for agent in agents] == [410, 410]
    assert send(agents[0], s.acquisition_error()) == 410


def test_a_runner_mints_only_expiring_tokens_for_a_routed_scenario(runner):
    for role in ("admin", "runner", "reviewer", "auditor"):
        assert runner.post("/v1/tokens", json={"role": role}).status_code == 403
    for wrong in ({"seconds": 0}, {"seconds": 86401}, {"scenario": None}, {"expires": "never"}):
        assert minted(runner, "evidence", **wrong).status_code == 400
    assert (
        minted(runner, "evidence", scenario="s9").status_code == minted(runner, "evidence", run="x").status_code == 404
    )
    made = minted(runner, "evidence", seconds=None).json()
    lasts = datetime.fromisoformat(made["expires"]) - datetime.fromisoformat(made["created"])
    assert timedelta(minutes=59) < lasts <= timedelta(hours=1)


def test_a_token_stops_when_it_expires_even_if_it_was_just_used(runner, holder, ledger):
    brief, longer = (holder(minted(runner, "evidence", seconds=seconds)) for seconds in (600, 1200))
    assert brief.get("/v1/scope").status_code == 200

    ledger.clock = lambda: datetime.now(UTC) + timedelta(seconds=601)
    assert (brief.get("/v1/scope").status_code, longer.get("/v1/scope").status_code) == (401, 200)


def test_a_scoped_token_never_outlives_its_minter(runner, api, holder, services):
    brief = api("runner", name="agent", seconds=600)
    made, minter = minted(brief, "evidence", seconds=86400), services.tokens.all()[-2].as_json()
    assert made.json()["expires"] == minter["expires"]
    assert holder(made).get("/v1/scope").status_code == 200
    api("admin").delete(f"/v1/tokens/{minter['id']}")
    assert holder(made).get("/v1/scope").status_code == 401


def test_a_runner_revokes_only_what_it_minted(runner, api, holder):
    made = minted(runner, "diagnostic")
    path = f"/v1/tokens/{made.json()['id']}"
    assert api("runner").delete(path).status_code == 403
    assert holder(made).get("/v1/scope").status_code == 200
    assert runner.delete(path).json()["revoked"] == runner.delete(path).json()["revoked"] is not None
    assert holder(made).get("/v1/scope").status_code == 401


def test_nobody_reviews_a_run_that_their_token_wrote(runner, api, ledger):
    admin = api("admin")
    assert send(runner, s.review()) == 403
    assert send(admin, s.question()) == 200
    assert send(admin, s.review()) == admin.post("/v1/steps?dryRun=true", json=s.review()).status_code == 403
    own = admin.post("/v1/steps", json=[s.run(run="r3"), s.review(run="r3")]).json()["verdicts"]
    assert [verdict["verdict"] for verdict in own] == ["accepted", "unrecorded"]
    assert send(admin, s.review(run="r2")) == send(api("reviewer"), s.review()) == 200
    assert len(ledger.view("r1")["reviews"]) == 1


def test_custody_is_in_the_log_with_who_did_it(runner, api, ledger, services):
    admin = api("admin")
    start, sender = ledger.size(), services.tokens.all()[-1].key
    admin.delete(f"/v1/tokens/{minted(admin, 'evidence').json()['id']}")
    for act in ("export", "bundle", "hold", "release", "erase"):
        assert admin.post(f"/v1/runs/r1/{act}", json={"reason": "Case 7."}).status_code == 200
    events = admin.get("/v1/events", params={"after": start}).json()["events"]
    topics = "TokenCreated TokenRevoked StepsExported RunBundled HoldPlaced HoldReleased RunErased"
    assert [(event["topic"], event["sender"]) for event in events] == [(f"{t}.v1", sender) for t in topics.split()]


def test_a_hold_blocks_erasure_and_a_stray_parameter_erases_nothing(runner, api):
    admin, why = api("admin"), {"reason": "Case 7."}
    assert admin.post("/v1/runs/r1/erase?dryRun=true", json=why).status_code == 400
    assert admin.post("/v1/runs/r1/hold", json=why).json()["hold"] == "Case 7."
    assert admin.post("/v1/runs/r1/erase", json=why).status_code == 409
    assert admin.get("/v1/runs/r1").json()["state"] == "open"


def test_a_secret_is_shown_once_and_stored_nowhere(runner, api, services, db):
    made, auditor = minted(runner, "evidence").json(), api("auditor")
    shown = auditor.get("/v1/events").text + auditor.get("/v1/tokens").text
    assert made["id"] in shown and services.tokens.get(made["id"]).secret_hash not in shown
    assert made["token"][-43:] not in shown + str(sql(db, "SELECT * FROM causelog_events"))


def test_a_stranger_is_not_told_where_the_store_is(app, ledger, monkeypatch):
    def fail(*_):
        raise Unavailable("postgresql://causelog@db.internal does not answer.")

    monkeypatch.setattr(ledger, "aggregate", fail)
    reply = TestClient(app).get("/v1/runs", headers={"Authorization": f"Bearer clg_{'0' * 16}_{'A' * 43}"})
    assert reply.status_code == 503 and "db.internal" not in reply.text


def test_revocation_reaches_every_replica(db, cli):
    admin, token = (cli("token", "create", "--role", role, "--db", db).out.strip() for role in ("admin", "runner"))
    with serving(db, "a.log") as a, serving(db, "b.log") as b, a.client(token) as runner:
        runner.post("/v1/steps", json=[s.run(), s.route()])
        scoped = minted(runner, "evidence").json()["token"]
        with b.client(token) as at_b, b.client(scoped) as agent, a.client(admin) as boss:
            assert at_b.get("/v1/runs").status_code == agent.get("/v1/scope").status_code == 200
            assert boss.delete(f"/v1/tokens/{token.split('_')[1]}").status_code == 200
            assert runner.get("/v1/runs").status_code == 401
            eventually(lambda: at_b.get("/v1/runs").status_code == agent.get("/v1/scope").status_code == 401, 10)
    assert token not in Path("a.log").read_text() + Path("b.log").read_text()


def test_the_command_creates_lists_and_revokes(db, cli, app, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", db)
    made = cli("token", "create", "--role", "auditor", "--name", "[red]审计")
    [secret] = made.out.splitlines()
    assert "[red]审计" in cli("token", "list").out
    [listed] = cli("token", "list", "--json").json["tokens"]
    assert (listed["role"], listed["expires"], listed["revoked"]) == ("auditor", None, None)
    assert secret not in json.dumps(listed)
    assert cli("token", "revoke", listed["id"]).code == cli("token", "revoke", secret).code == 0
    assert TestClient(app).get("/v1/runs", headers={"Authorization": f"Bearer {secret}"}).status_code == 401


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("create --role evidence", "Name its run and its scenario"),
        ("create --role runner --run r1", "Name no run or scenario"),
        ("create --role runner --seconds -1", "from 1 to"),
        ("revoke 0123456789abcdef", "token list"),
    ],
)
def test_the_command_explains_a_mistake(arguments, advice, cli):
    done = cli("token", *arguments.split())
    assert (done.code, done.out) == (2, "") and advice in done.err
