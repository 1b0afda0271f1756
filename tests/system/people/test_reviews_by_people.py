"""A review says who gave it, and that is never whoever sent the run."""

from pathlib import Path

from causelog.api.console.visitors import COOKIE, Visitor
from support import steps as s


def review_in_console(browser, run="r1"):
    csrf = Visitor(None, browser.cookies[COOKIE]).csrf
    return browser.post(f"/runs/{run}/reviews", data={"csrf": csrf, "decision": "approved", "note": "Looks right."})


def test_a_review_shows_its_person_everywhere_and_erasure_takes_the_name(person, signed_in, api, ledger, cli, db):
    ledger.record(s.diagnosis())
    auditor, names = api("auditor"), ("sre@example.test", "sre+audit@example.test")

    assert person("sre").post("/v1/steps", json=s.review()).status_code == 200
    assert review_in_console(signed_in("sre+audit")).status_code == 200

    assert tuple(review["person"] for review in auditor.get("/v1/runs/r1").json()["reviews"]) == names
    pages = [auditor.get(path).text for path in ("/runs/r1", "/v1/tickets/r1/known", "/v1/tickets/r1/report")]
    for shown in (*pages, cli("show", "r1", "--db", db).out):
        assert all(name in shown.replace("\\", "") for name in names), shown
    assert len(auditor.get("/v1/runs", params={"sender": "SRE@example.test"}).json()["runs"]) == 1
    assert "sre" not in str(ledger.database.query("SELECT header FROM causelog_events"))
    assert cli("replay", "r1", "--db", db).code == 0

    ledger.reads.flush()
    assert person("platform").post("/v1/runs/r1/erase", json={"reason": "Asked."}).status_code == 200
    ledger.reads.flush()

    stored = b"".join(file.read_bytes() for file in Path(db).parent.glob("store.db*"))
    assert [name for name in names if name.encode() in stored] == []
    assert "platform@example.test" in auditor.get("/runs/r1").text
    assert [cli(command, "--db", db).code for command in ("seal", "verify")] == [0, 0]


def test_whoever_sent_steps_reviews_by_neither_way_in_but_may_review_another_run(person, signed_in, ledger):
    both, browser = person("agents+sre"), signed_in("agents+sre")
    assert both.post("/v1/steps", json=s.diagnosis()).status_code == 200
    ledger.record(s.diagnosis("r2"))

    for refused in (both.post("/v1/steps", json=s.review()), review_in_console(browser)):
        assert (refused.status_code, "You sent steps of this run" in refused.text) == (403, True)
    assert both.post("/v1/steps", json={**s.review(), "run": "r2"}).status_code == 200
    assert review_in_console(browser, "r2").status_code == 200
    assert person("sre").post("/v1/steps", json=s.review()).status_code == 200


def test_a_token_that_a_person_minted_or_that_has_their_name_is_theirs(person, bearing, api):
    def mint(client, role):
        return bearing(client.post("/v1/tokens", json={"role": role, "name": role}).json()["token"])

    admin = person("platform")
    pairs = {
        "minted-runner": (mint(mint(admin, "admin"), "runner"), admin),
        "minted-reviewer": (admin, mint(admin, "reviewer")),
        "named-runner": (api("runner", name="SRE@example.test"), person("sre")),
        "named-reviewer": (person("agents"), api("reviewer", name="agents@example.test")),
    }
    for run, (author, reviewer) in pairs.items():
        assert author.post("/v1/steps", json=s.diagnosis(run)).status_code == 200
        review = {**s.review(), "run": run}
        assert reviewer.post("/v1/steps", json=review).status_code == 403, run
        assert api("reviewer", name="other").post("/v1/steps", json=review).status_code == 200


def test_a_person_gets_no_run_of_a_token_with_their_name(person, api):
    api("runner", name="agents@example.test").post("/v1/steps", json=[s.run(), s.route()])
    namesake = person("agents")

    assert namesake.post("/v1/steps", json=s.question()).status_code == 403
    assert namesake.post("/v1/tokens", json={"role": "evidence", "run": "r1", "scenario": "s1"}).status_code == 403


def test_a_sender_cannot_claim_to_be_a_person(api, ledger):
    ledger.record(s.diagnosis())
    reviewer = api("reviewer", name="sre@example.test")

    assert reviewer.post("/v1/steps", json={**s.review(), "person": "sre@example.test"}).status_code == 422
    assert reviewer.post("/v1/steps", json=s.review()).status_code == 200
    assert ["person" in review for review in ledger.view("r1")["reviews"]] == [False]
