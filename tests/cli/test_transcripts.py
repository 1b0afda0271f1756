import json
from pathlib import Path

import jsonschema
import pytest

from support import steps as s

GOOD = s.diagnosis()
LINES = [json.dumps(step).encode() for step in GOOD]


def test_check_exits_by_its_verdicts_and_needs_no_store(cli, home):
    assert cli("check", "-", stdin=GOOD).code == 0
    rejected = cli("check", "-", stdin=[s.run(), s.question()])

    assert rejected.code == 1
    assert "line 2" in rejected.out and "route_missing" in rejected.out
    assert not home.exists()


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + b"\r\n".join(LINES) + b"\r\n",
        b"\n\n" + b"\n  \n".join(LINES),
        b"\xef\xbb\xbf\r\n" + json.dumps(GOOD, indent=2).encode().replace(b"\n", b"\r\n"),
    ],
    ids=["bom-crlf", "blank-lines", "array"],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(cli, saved):
    assert cli("check", "-", "--json", stdin=saved).json == cli("check", "-", "--json", stdin=GOOD).json


@pytest.mark.parametrize("line", [b"{not json", b"[]", b'{"type": "run"}', b'{"run": "\xe9"}'])
def test_an_unreadable_line_is_named_and_nothing_of_its_file_is_recorded(cli, db, line):
    Path("steps.jsonl").write_bytes(b"\n".join([*LINES, b"", line]))

    for done in (cli("check", "steps.jsonl"), cli("import", "steps.jsonl", "--db", db)):
        assert done.code == 2 and "steps.jsonl, line 10" in done.err
    assert cli("runs", "--json", "--db", db).json["runs"] == []


@pytest.mark.parametrize(("levels", "form"), [(70, b"%s\n%s\n%s"), (5000, b"%s\n%s\n%s"), (5000, b"[%s,%s,%s]")])
def test_a_step_that_is_too_deep_costs_no_other_step_of_its_file(cli, db, levels, form):
    deep = b'{"type": "run", "run": "b", "meta": ' + b"[" * levels + b"]" * levels + b"}"
    Path("steps.json").write_bytes(form % (b'{"type": "run", "run": "a"}', deep, b'{"type": "run", "run": "c"}'))

    for done in (cli("check", "steps.json"), cli("import", "steps.json", "--db", db)):
        assert done.code == 2 and "2 accepted" in done.out and "2: The step is nested" in done.err
    assert {run["run"] for run in cli("runs", "--json", "--db", db).json["runs"]} == {"a", "c"}


def test_import_exits_0_with_rejections_and_adds_nothing_the_second_time(cli, db):
    steps = [s.run(), s.question(), s.question(), s.route()]
    first, second = (cli("import", "-", "--json", "--db", db, stdin=steps) for _ in range(2))

    assert (first.code, first.json["accepted"], first.json["rejected"]) == (0, 2, 2)
    assert (second.code, second.json["duplicates"]) == (0, 4)
    assert cli("show", "r1", "--json", "--db", db).json == cli("check", "-", "--json", stdin=steps).json["runs"][0]


def test_an_export_imports_to_the_same_runs(cli, new_db):
    source, copy = new_db(), new_db()
    cli("import", "-", "--db", source, stdin=[*GOOD, s.run(run="r2"), s.question(run="r2")])

    assert cli("export", "-o", "all.jsonl", "--db", source).code == 0
    assert cli("import", "all.jsonl", "--db", copy).code == 0
    for run in ("r1", "r2"):
        assert cli("show", run, "--json", "--db", copy).json == cli("show", run, "--json", "--db", source).json
    assert cli("export", "r1", "--db", source).out.count("\n") == len(GOOD)


def test_the_schemas_accept_good_steps_and_refuse_an_unknown_field(cli):
    schemas = cli("schema").json
    for step in GOOD:
        jsonschema.validate(step, schemas[step["type"]])
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({**step, "unknown": 1}, schemas[step["type"]])


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["check", "absent.jsonl"], "Check the path"),
        (["check", "."], "Check the path"),
        (["check", "-", "--policy", "typo.toml"], "max_round"),
        (["check", "-", "--policy", "typo.toml"], "`token`: unknown key"),
        (["import", "-", "--db", "typo.toml"], "cannot be used as a store"),
        (["import", "-", "--db", "mysql://host/db"], "postgresql://"),
        (["show", "absent"], "causelog runs"),
        (["show", "r1", "--as-of", "yesterday"], "2026-07-30T10:42:00Z"),
        (["replay"], "--all"),
        (["replay", "--all", "--db", "absent.db"], "There is no store"),
        (["schema", "absent"], "handoff"),
    ],
)
def test_a_mistake_gets_advice(cli, arguments, advice):
    Path("typo.toml").write_text("max_round = 2\ntoken = 1\n" + "#" * 200)
    done = cli(*arguments)

    assert done.code == 2 and advice in " ".join(done.err.replace("│", " ").split())
    assert Path("typo.toml").read_text().startswith("max_round")


def test_a_senders_text_reaches_the_terminal_as_text(cli):
    cli("import", "-", stdin=[s.run(context="\x1b[2J[red]boom[/red]")])
    shown = cli("show", "r1").out

    assert "\x1b" not in shown and "[red]boom[/red]" in shown


def test_a_handoff_at_its_limit_is_still_accepted_from_an_export(cli, api, db):
    handoff = s.handoff(summary="")
    handoff["summary"] = "x" * (262144 - len(json.dumps(handoff, separators=(",", ":"))))
    api("runner").post("/v1/steps", json=[s.run(), s.route(), s.question(), handoff])
    checked = cli("check", "-", "--json", stdin=cli("export", "--db", db).out.encode())

    assert (checked.code, checked.json["runs"][0]["steps"]) == (0, 4)
