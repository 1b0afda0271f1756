import json

import pytest

from support import steps as s
from support.fixing import BAD_REF, BROKEN, GOOD, transcript


@pytest.fixture
def changes(cli, db):
    def compare(one, other):
        cli("import", "-", "--db", db, stdin=[*transcript("a", one), *transcript("b", other)])
        found = cli("diff", "a", "b", "--json", "--db", db).json
        assert found["identical"] == (not found["changes"])
        return {(c["section"], c["scenario"], c["field"]): (c["a"], c["b"]) for c in found["changes"]}

    return compare


def test_ids_times_and_deadlines_are_no_difference(changes):
    later = [{**step, "id": f"s{n}", "at": "2026-08-01T00:00:00Z"} for n, step in enumerate(GOOD)]
    assert changes(GOOD, [{**later[0], "deadline": "2098-01-01T00:00:00Z"}, *later[1:]]) == {}


def test_each_section_shows_what_only_one_run_has(changes):
    found = changes(BROKEN, [s.route(provider="prometheus"), s.question(question="Which digest?"), *GOOD[2:]])
    assert found["routes", "s1", "provider"] == (["clinic"], ["prometheus"])
    assert found["questions", "s1", "round 1"] == (["What used the CPU?"], ["Which digest?"])
    assert found["evidence", "s1", "refs"] == ([], [s.CPU, s.TOP])
    assert found["failures", "s1", "rejected"] == ([f"handoff: {BAD_REF}"], [])
    assert found["conclusions", "s1", "status"] == (["inconclusive"], ["confirmed"])
    assert found["conclusions", None, "outcome"] == (["inconclusive"], ["diagnosed"])
    assert ("failures", "s1", "acquisition_error") not in found


def test_another_report_under_the_same_ref_is_a_difference(changes):
    one, other = ([*GOOD[:2], s.query(report={"cores": cores}), *GOOD[2:]] for cores in (7.6, 2.1))
    assert list(changes(one, other)) == [("evidence", "s1", "reports")]


def test_a_scenario_under_another_id_is_paired_by_its_entity(changes):
    renamed = json.loads(json.dumps(GOOD).replace("s1", "hot-store"))
    assert list(changes(GOOD, renamed)) == [("evidence", "s1", "refs"), ("evidence", "s1", "reports")]


def test_people_see_the_whole_of_two_long_texts_that_differ_at_the_end(cli):
    runs = [transcript(end, [s.route(), s.question(question=f"{'Why? ' * 200}[b]{end}\x1b")]) for end in "ab"]
    cli("import", "-", stdin=[*runs[0], *runs[1]])
    shown = cli("diff", "a", "b").out
    assert "[b]a\\x1b" in shown
    assert "[b]b\\x1b" in shown


def test_an_erased_or_unknown_run_cannot_be_compared(cli):
    cli("import", "-", stdin=[*transcript("a", GOOD), *transcript("b", GOOD)])
    assert cli("erase", "b", "--reason", "asked", "--yes").code == 0
    for other, why in (("b", "was erased"), ("c", "no run 'c'")):
        done = cli("diff", "a", other)
        assert (done.code, why in done.err) == (2, True)


def test_severity_impact_share_trigger_and_findings_are_differences(changes):
    def ended(word, share):
        mechanism = {**s.packet()["mechanism"], "explainedShare": share}
        packet = s.packet(severity=word, impact={"statement": word}, trigger=word, mechanism=mechanism)
        response = s.response(findings=[{"scenario": "s1", "status": "confirmed", "text": word}])
        return [s.route(), s.question(), *s.QUERIES, s.handoff(), packet, s.reconciliation(severity=word), response]

    fields = {field for _, _, field in changes(ended("high", 0.9), ended("low", 0.8))}
    assert fields == {"severity", "impact", "trigger", "explained share", "finding"}
