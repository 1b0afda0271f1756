"""The indexes that follow the log: running totals, and the words that a search finds."""

import pytest

from causelog.domain.errors import Unavailable, UserError
from causelog.ledger import erasure
from causelog.ledger.ledger import Ledger
from causelog.ledger.search import scan_summaries
from causelog.ledger.tallies import TALLIES, filter_behind, sum_all, sum_tally
from causelog.projections.filters import RunFilter
from causelog.store.tables import catching_up, index
from support import conversation as c
from support import steps as s
from support.audited import fill

ALL = RunFilter()
UUID = "5f1c0e8a-0000-4000-8000-000000000001"


def found(ledger, **asked):
    return [summary["run"] for summary in scan_summaries(ledger, RunFilter(**asked))]


def count_rows(ledger, table):
    return ledger.database.query(f"SELECT count(*) FROM causelog_run_{table}")[0][0]


def test_running_totals_equal_the_sums_of_the_runs_and_each_names_its_runs(ledger):
    fill(ledger)
    ledger.record([*c.repaired(build="B1"), *c.opening("open", model="large")])
    sum_all(ledger, "answers", ALL)
    ledger.record([c.answer(c.INVENTED, "open")])  # a run that changes after it was counted
    assert (found(ledger, build="(none)"), found(ledger, alert="(none)")) == (["open"], [])
    from_the_runs = RunFilter(since="2000-01-01T00:00:01Z")
    for name, tally in TALLIES.items():
        for by in (*tally.own_keys, "build", "month", f"day,{tally.default}"):
            rows = sum_tally(ledger, name, ALL, by)
            assert rows and rows == sum_tally(ledger, name, from_the_runs, by), (name, by)
            for row in rows:
                behind = filter_behind(name, ALL, row)
                assert len(list(scan_summaries(ledger, behind))) == row["runs"], (name, row)
                assert sum_all(ledger, name, behind)[tally.sums[0]] == row[tally.sums[0]], (name, row)


def test_unsupported_answers_are_counted_by_model_and_build_over_time(ledger):
    ledger.record([*c.repaired("a", build="b1"), *c.repaired("b", "2026-08-04", build="b2", model="large")[:-1]])
    rows = sum_tally(ledger, "answers", ALL, "day,model,build")
    assert [(row["day"], row["model"], row["build"], row["unsupported"], row["answers"]) for row in rows] == [
        ("2026-08-03", "small", "b1", 1, 2),
        ("2026-08-04", "large", "b2", 1, 1),
    ]


def test_one_refused_query_and_one_rejected_step_count_once_and_providers_have_no_case(ledger):
    error = {**s.AUTH_ERROR, "queryId": "cpu"}
    handoff = s.handoff(
        lifecycle="failed",
        facts=[],
        artifactRefs=[],
        queryCoverage=[{"queryId": "cpu", "status": "failed"}],
        gaps=[f"Nothing could be read of the CPU (query cpu). {error['message']}"],
        acquisitionErrors=[error],
    )
    for run, provider in (("a", "Prometheus"), ("b", "prometheus")):
        steps = [s.run(), s.route(provider=provider), s.question(), handoff, s.packet()]
        *_, verdict = ledger.record({**step, "run": run} for step in steps)
    assert len(ledger.view("a")["scenarios"][0]["boundedFailures"]) == 3 and len(verdict.codes) > 1
    for name in ("failures", "rejections"):
        assert sum_tally(ledger, name, ALL, "provider") == [{"provider": "prometheus", "count": 2, "runs": 2}]
    assert {row["code"]: row["count"] for row in sum_tally(ledger, "rejections", ALL)} == dict.fromkeys(
        verdict.codes, 2
    )


def test_a_review_answers_only_the_calls_for_a_person_that_came_before_it(ledger):
    ledger.record([s.run(), s.route(), s.question(), s.review(), s.reserve()])
    ledger.record([s.reconciliation(outcome="human_required", humanReason="No evidence came.")])
    assert [row["waiting"] for row in scan_summaries(ledger, RunFilter(waiting=True))] == ["No evidence came."]
    ledger.record([s.review(note="Seen now.")])
    assert found(ledger, waiting=True) == []


@pytest.mark.parametrize("has_index", [True, False])
def test_a_search_finds_words_and_codes_in_any_order(ledger, monkeypatch, has_index):
    def refuse(*_):
        raise Unavailable("The store can only be read.")

    if not has_index:
        monkeypatch.setattr(catching_up, "_catch_up", refuse)
    ledger.record([*c.repaired(), s.run(run="other", context="checkout-1 and 7d9f")])
    for text in ("refused OOMKILLED", "checkout-7d9f", "statement_not_in_evidence", "tool_failed get_traces"):
        assert found(ledger, text=text) == ["agent"], text
    assert found(ledger, text="7d9f checkout") == ["other", "agent"]
    assert found(ledger, text="checkout elsewhere") == found(ledger, text="?!") == []
    ledger.record([c.answer("It may be a leak.")])
    assert found(ledger, text="leak") == ["agent"]
    assert bool(count_rows(ledger, "words")) == has_index


def test_an_erasure_takes_the_runs_words_and_labels_at_once(ledger):
    ledger.record(c.repaired())
    assert found(ledger, text="checkout") and sum_all(ledger, "answers", ALL)["answers"] == 2
    erasure.erase(ledger, "agent", "Asked for.")
    assert [count_rows(ledger, table) for table in ("words", "totals", "shares")] == [0, 0, 0]
    assert not found(ledger, text="checkout") and not sum_tally(ledger, "answers", ALL)


def test_words_that_were_read_before_an_erasure_are_not_stored_after_it(ledger, monkeypatch):
    ledger.record(c.repaired())
    words_of_failures = catching_up.words_of_failures

    def erase_meanwhile(summary):
        erasure.erase(ledger, "agent", "Asked for.")
        return words_of_failures(summary)

    monkeypatch.setattr(catching_up, "words_of_failures", erase_meanwhile)
    catching_up.catch_up_words(ledger.database)
    assert count_rows(ledger, "words") == 0


def test_a_rebuild_and_a_store_without_the_tables_make_them_again(ledger, db):
    ledger.record(c.repaired())
    assert found(ledger, text="checkout") == ["agent"]
    with ledger.database.locked() as connection:
        connection.query("DELETE FROM causelog_run_words")
    index.rebuild(ledger.database)
    assert found(ledger, text="checkout") == ["agent"]
    with ledger.database.locked() as connection:
        connection.query("DROP TABLE causelog_run_words")
    with Ledger(db) as reopened:
        assert found(reopened, text="checkout") == ["agent"] and count_rows(reopened, "words")


def test_a_generated_id_may_be_short_and_any_id_may_have_spaces_around_it(ledger, db, cli, api):
    ledger.record([*c.repaired(UUID), *c.repaired("incident-1234567890", rerunOf=UUID)])
    reader = api("auditor")
    for typed in ("5f1c0e8a", " 5F1C0E8A-0000 ", f" {UUID}\n"):
        assert cli("show", typed, "--json", "--db", db).json["run"] == UUID
    for path in ("", "/receipts", "/timeline", "/replay", "/diff/%20incident-1234567890"):
        assert reader.get(f"/v1/runs/%205f1c0e8a{path}").status_code == 200, path
    assert cli("replay", "5f1c0e8a", "--json", "--db", db).json["runs"][0]["run"] == UUID
    assert UUID in cli("report", "5f1c0e8a", "--db", db).out
    assert found(ledger, rerun_of="5f1c0e8a") == ["incident-1234567890"]
    assert cli("erase", "incident-1", "--reason", "No.", "--yes", "--db", db).code == 2
    ledger.record(c.opening(UUID[:-1] + "2"))
    with pytest.raises(UserError, match="Several runs begin"):
        ledger.key("5f1c0e8a")


def test_help_gives_flags_no_type(cli):
    for command in ("", "runs", "erase", "fix add"):
        shown = cli(*command.split(), "--help").out
        assert "--help" in shown and "<bool>" not in shown, command
