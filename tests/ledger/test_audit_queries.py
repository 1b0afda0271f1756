"""Each query is put to both the command and the API, which must agree."""

import csv
import io

import pytest
from markdown_it import MarkdownIt
from pydantic.alias_generators import to_camel

from causelog.projections.filters import RunFilter
from causelog.proofs.notes import Seal
from support import steps as s
from support.audited import CHINESE, fill


@pytest.fixture
def client(api, ledger, db, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", db)
    fill(ledger)
    return api("auditor")


def option(name, value):
    name = name.replace("_", "-")
    return {True: f"--{name}", False: f"--no-{name}"}[value] if isinstance(value, bool) else f"--{name}={value}"


@pytest.fixture
def page(client, cli):
    def ask(command, **asked):
        path = "/v1/tickets/{1}/{0}".format(*command.split()) if " " in command else f"/v1/{command}"
        served = client.get(path, params={to_camel(name): value for name, value in asked.items()}).json()
        assert cli(*command.split(), "--json", *(option(*pair) for pair in asked.items())).json == served
        [rows] = (value for name, value in served.items() if name != "next")
        return rows, served["next"]

    return ask


@pytest.fixture
def ask(page):
    """The rows of a query, as tuples of the fields named in `show`."""
    return lambda command, show, **asked: [tuple(row[f] for f in show.split()) for row in page(command, **asked)[0]]


FILTERS = [
    ({}, "seen stuck wrong right"),
    ({"since": "2026-08-01"}, "seen stuck"),
    ({"since": "2026-07-31T18:40:00+08:00", "until": "2026-08-01T10:40:00Z"}, "wrong"),
    ({"until": "2026-01-01"}, ""),
    ({"ticket": " ops-1 "}, "wrong right"),
    ({"ticket": "OPS"}, ""),
    ({"alert": "OPS-1"}, ""),
    ({"provider": "Prometheus"}, "seen stuck"),
    ({"entity": "tikv"}, "wrong right"),
    ({"entity": "tidb-0"}, "seen stuck"),
    ({"entity": "tikv/tidb-0"}, ""),
    ({"entity": "tikv/tikv-2", "build": "b2"}, "wrong"),
    ({"model": "large"}, "wrong right"),
    ({"sender": "night shift"}, "stuck"),
    ({"sender": "import"}, "right"),
    ({"status": "Inconclusive"}, "seen stuck"),
    ({"attribution": "identity_proven"}, "wrong"),
    ({"violation": "step_out_of_order"}, "stuck"),
    ({"failure": "provider_auth_bounded_failure"}, "seen"),
    ({"text": "延迟"}, "stuck"),
    ({"text": "SECOND look"}, "wrong"),
    ({"text": "customerReply"}, ""),
    ({"text": "%' OR 1=1 --"}, ""),
    ({"outcome": "diagnosed"}, "wrong right"),
    ({"state": "open"}, "seen stuck"),
    ({"purpose": "replay"}, "wrong"),
    ({"rerun_of": "right"}, "wrong"),
    ({"imported": False}, "seen stuck wrong"),
    ({"human": True}, "seen stuck"),
    ({"human": True, "reviewed": False}, "stuck"),
    ({"waiting": True}, "stuck"),
    ({"arrival": "import"}, "right"),
    ({"kind": "limit"}, "seen stuck"),
    ({"counted_in": "rejections", "build": "b1"}, "seen"),
    ({"tool": "kubectl"}, ""),
    ({"support": "supported"}, ""),
    ({"text": "look second"}, "wrong"),
    ({"text": "handoff_stale deadline_reserve"}, "seen stuck"),
    ({"waived": True}, "wrong"),
    ({"review": "incorrect"}, "wrong"),
]


def test_every_filter_finds_its_runs(ask):
    assert {name for asked, _ in FILTERS for name in asked} == set(RunFilter.model_fields)
    for asked, expected in FILTERS:
        assert [run for (run,) in ask("runs", "run", **asked)] == expected.split(), asked


def test_free_text_is_found_however_it_is_stored_or_spaced(ask, ledger):
    ledger.record([s.run(run="odd", context='Die Straße:\n  SELECT "a\\b"\tFROM t', meta={"txn": 107505301260286111})])
    for text in ("STRASSE", 'straße: select "a\\b" from', "107505301260286111"):
        assert ask("runs", "run", text=text) == [("odd",)], text


def test_what_was_known_at_a_time_and_who_said_it(ask):
    assert ask("known OPS-1", "kind statement model", as_of="2026-07-30T10:45:00Z") == [
        ("ticket", s.run()["context"], None),
        ("query", "metric_range cpu: ok", None),
        ("query", "top_sql top: ok", None),
        ("fact", "CPU rose from 2.1 to 7.6 cores.", "small"),
        ("fact", "One digest used 5.0 cores.", "small"),
    ]
    conclusions = [said for said in ask("known OPS-1", "kind run model") if said[0] == "conclusion"]
    assert conclusions == [("conclusion", "right", "large"), ("conclusion", "wrong", "large")]
    assert ask("known OPS-1", "kind", recorded_by="2026-01-01") == []
    stuck = ask("known OPS-2", "kind senderName")  # the facts of its rejected handoffs were never known
    assert stuck == [(kind, "Night shift") for kind in ("ticket", "error", "error", "conclusion", "outcome")]


def test_which_providers_and_errors_cost_the_most_evidence(ask):
    assert ask("failures", "provider code count runs", by="provider,code", since="2026-08-01") == [
        ("prometheus", "deadline_reserve", 2, 2),
        ("prometheus", "no_current_handoff", 2, 2),
        ("prometheus", "provider_timeout", 2, 1),
        ("prometheus", "provider_auth_bounded_failure", 1, 1),
    ]
    assert ask("failures", "month count", by="month", failure="provider_timeout") == [("2026-08", 2)]
    assert ask("failures", "run detail", failure="provider_auth_bounded_failure") == [("seen", s.AUTH_ERROR["message"])]


def test_a_filter_also_picks_the_scenarios_within_a_run(ask, ledger):
    both = [s.route(), s.acquisition_error(), s.route(scenario="s2", provider="files"), s.reserve(scenario="s2")]
    ledger.record([s.run(), *both])
    assert ask("failures", "scenario code", provider="clinic") == [("s1", s.AUTH_ERROR["code"])]
    assert ask("failures", "provider count", by="provider", provider="files") == [("files", 2)]


def test_which_rules_reject_most_by_build_or_model(ask):
    assert ask("rejections", "code count runs") == [("handoff_stale", 3, 2), ("step_out_of_order", 1, 1)]
    assert ask("rejections", "build count", by="build", violation="handoff_stale") == [("b2", 2), ("b1", 1)]
    assert ask("rejections", "code model", by="code,model") == [("handoff_stale", "small"), ("step_out_of_order", None)]


def test_what_diagnosis_cost_by_model_counts_rejected_steps_too(ask):
    fields = "model inputTokens outputTokens costUsd durationMs steps runs"
    assert ask("usage", fields) == [("large", 2000, 200, 0.2, 4000, 2, 2), ("small", 230, 23, 0.5, 460, 5, 4)]
    assert ask("usage", "build inputTokens", by="build", model="small") == [("b2", 120), ("b1", 110)]


@pytest.mark.parametrize("command", ["runs", "failures", "rejections", "usage", "known OPS-2"])
def test_pages_add_up_to_the_whole(command, page):
    whole, _ = page(command)
    for limit in (1, 3):
        rows, cursor = page(command, limit=limit)
        while cursor:
            more, cursor = page(command, limit=limit, cursor=cursor)
            assert 0 < len(more) <= limit
            rows += more
        assert len(whole) > 1 and rows == whole


def test_a_table_shows_the_answer_and_how_to_go_on(client, cli):
    assert "identity_not_proven" in cli("runs", "--waived").out
    assert CHINESE in cli("known", "OPS-2").out and "Night shift" in cli("known", "OPS-2").out
    assert "provider_timeout" in cli("failures").out and "2000" in cli("usage").out
    assert "Nothing matches" in cli("rejections", "--build", "b9").out
    assert "wrong" in cli("runs", "--limit", 2, "--cursor", cli("runs", "--limit", 2).err.split()[-1]).out


def cells(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_csv_cells_stay_text_in_a_spreadsheet(client, cli, ledger):
    changed = [
        "=1+1",
        "+1",
        "-1",
        "@SUM(A1)",
        " =1",
        "\t1",
        "＝1",
        "107505301260286111",
        "007",
        "1e5",
        "DEC-12",
        "TRUE",
    ]
    kept = [CHINESE, 'a,"b"\n=c', "OPS-1", "5f1c0e8a"]
    ledger.record([s.run(run=text, build="csv") for text in changed + kept])
    served = client.get("/v1/runs", params={"build": "csv", "format": "csv"})
    assert served.content.decode() == cli("runs", "--build", "csv", "--csv").out
    assert served.content.startswith(b"\xef\xbb\xbf") and served.headers["content-type"].startswith("text/csv")
    assert [row["run"] for row in reversed(cells(served.text))] == [f"'{text}" for text in changed] + kept


def test_csv_keeps_numbers_as_numbers_and_pages_by_a_header(client):
    first = client.get("/v1/usage?format=csv&limit=1")
    second = client.get(f"/v1/usage?format=csv&limit=1&cursor={first.headers['x-next-cursor']}")
    assert [cells(reply.text)[0]["inputTokens"] for reply in (first, second)] == ["2000", "230"]
    assert "x-next-cursor" not in second.headers


def test_the_report_has_every_run_of_the_ticket_and_a_seal_that_covers_them(client, cli, ledger):
    assert "No seal covers" in client.get("/v1/tickets/OPS-1/report").text
    cli("seal")
    report = cli("report", "OPS-1").out
    assert report == client.get("/v1/tickets/OPS-1/report").text
    assert [line for line in report.splitlines() if line.startswith("## Run ")] == ["## Run right", "## Run wrong"]
    assert "**Evidence for**\n\n- CPU rose by 5.5 cores." in report
    assert "**Evidence against**\n\n- No compaction was seen." in report
    assert "**Waived rules**\n\n- identity_not_proven" in report and "- incorrect: " in report
    assert Seal.parse(report.split("```")[1].lstrip()).size == ledger.size()
    stuck = cli("report", "OPS-2").out
    assert "**What stayed unknown**\n\n- provider_timeout" in stuck and "| Rejected: handoff_stale |" in stuck


def test_a_senders_text_is_no_markup_in_the_report(client, cli, ledger):
    text = "# <b>x</b> [a](http://b.example) ![i](x) `c` *d* _e_ ~~f~~ | &amp; 1. \\"
    ledger.record([s.run(ticket="T", context=f"{text}\n\n## Seal"), s.route(), s.acquisition_error(message=text)])
    cli("seal")
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(cli("report", "T").out)
    inline = [token for block in blocks for token in block.children or ()]
    marked = [token.content for token in inline if token.type not in ("text", "strong_open", "strong_close")]
    assert marked == ["causelog verify --against"]
    assert sum(text in token.content for token in inline) == 4
    assert sum(token.content == "Seal" for token in inline) == 1


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("runs --since yesterday", "--since"),
        ("runs --status sure", "confirmed"),
        ("runs --json --csv", "not both"),
        ("failures --cursor 3", "cursor"),
        ("usage --by colour", "model"),
        ("known OPS-9", "No run"),
    ],
)
def test_a_mistake_is_never_taken_for_an_answer(arguments, says, cli):
    done = cli(*arguments.split())
    assert (done.code, done.out) == (2, "") and says in done.err


@pytest.mark.parametrize("command", ["runs", "failures", "usage", "seal"])
def test_a_mistyped_path_is_named(command, cli):
    done = cli(command, "--db", "typo.db")
    assert (done.code, "There is no store at" in done.err, "typo.db" in done.err) == (2, True, True)


def test_a_failed_tool_call_is_listed_counted_and_found_like_any_bounded_failure(cli, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text("rules = 2")
    turns = [
        {"type": "run", "run": "agent", "ticket": "OPS-7"},
        {"type": "tool_call", "run": "agent", "tool": "kubectl", "error": "connection refused"},
    ]
    assert cli("import", "-", "--policy", str(policy), stdin=turns).code == 0
    [row] = cli("failures", "--json").json["failures"]
    assert (row["run"], row["scenario"], row["code"], row["step"]) == ("agent", None, "tool_failed", 2)
    assert cli("failures", "--by", "code", "--json").json["rows"] == [{"code": "tool_failed", "count": 1, "runs": 1}]
    assert [run["run"] for run in cli("runs", "--failure", "tool_failed", "--json").json["runs"]] == ["agent"]
