import json

import pytest

from causelog.providers.base import SlowQuery, TerminalError
from causelog.providers.testing import check_provider
from support.scripted_http import scripted
from support.tidb import T0, during, provider, slow_list, slow_record, slow_row, third_party


@pytest.fixture
def from_log(tmp_path):
    def fetch(text, encoding="utf-8", **asked):
        (tmp_path / "slow.log").write_bytes(text.encode(encoding))
        tidb = provider(tmp_path, kind="tidb", slow_logs={"tidb-0:10080": "slow.log"})
        return tidb.fetch(SlowQuery(**{**during(), **asked}), 5)

    return fetch


def from_api(rows, **asked):
    with scripted(lambda call: slow_list(call, rows)) as server:
        tidb = provider(kind="tidb", dashboard={"url": server.url})
        return tidb.fetch(SlowQuery(**{**during(), **asked}), 5), server.calls


def sql_of(report):
    return [record["sql"] for record in report.body["records"]]


def test_identity_and_interval_come_unasked_and_other_fields_only_when_chosen(from_log):
    log = slow_record(seconds=2.5, Digest="d1", Conn_ID=7, Txn_start_ts=42, Write_keys=3, Mem_max=9, User="root@x")
    report = from_log(log, handoff_fields=["write_keys", "Commit_time", "Digest"])
    assert report.body["fieldUnits"] == {"Write_keys": "count", "Commit_time": "seconds"}
    assert report.body["records"] == [
        {
            "digest": "d1",
            "sql": "select 1;",
            "start": "2024-03-01T10:09:57.500000Z",
            "end": "2024-03-01T10:10:00Z",
            "queryTime": 2.5,
            "instance": "tidb-0:10080",
            "connId": "7",
            "txnStartTs": "42",
            "fields": {"Write_keys": 3},
        }
    ]


def test_a_field_that_is_not_safe_cannot_be_chosen(from_log):
    with pytest.raises(TerminalError, match=r"No such handoff field: User@Host\. Choose from: Parse_time"):
        from_log(slow_record(), handoff_fields=["User@Host"])


@pytest.mark.parametrize(
    ("sql", "fields", "link"),
    [
        ("COMMIT;", {"Txn_start_ts": 42}, {"linkKey": "Txn_start_ts=42"}),
        ("/* app */ commit;", {"Txn_start_ts": 42}, {"linkKey": "Txn_start_ts=42"}),
        ("commit;", {"Txn_start_ts": 0, "Conn_ID": 5}, {"linkKey": "Conn_ID=5@tidb-0:10080/1709287800.000000"}),
        ("commit;", {"Txn_start_ts": 0}, {}),
        ("commit;", {"Txn_start_ts": 2**64 - 1}, {}),
        ("select 'commit';", {"Txn_start_ts": 42}, None),
    ],
)
def test_prev_stmt_stands_only_on_a_commit_and_links_only_by_a_stable_key(from_log, sql, fields, link):
    [record] = from_log(slow_record(sql=sql, Prev_stmt="delete from t", **fields)).body["records"]
    assert record.get("prevStmt") == (None if link is None else {"sql": "delete from t", **link})


def test_a_statement_counts_if_it_ran_in_the_range_and_finished_by_the_cutoff(from_log):
    runs = {"before;": (-1, 50), "into;": (5, 40), "through;": (620, 30), "after;": (640, 20), "uncut;": (800, 700)}
    rows = [slow_row(finished, seconds, sql) for sql, (finished, seconds) in runs.items()]
    times = {sql: f"2024-03-01T{10 + at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}Z" for sql, (at, _) in runs.items()}
    log = "".join(slow_record(times[sql], seconds, sql) for sql, (_, seconds) in runs.items())
    listed, calls = from_api(rows, finished_by=T0 + 700)
    assert sql_of(listed) == sql_of(from_log(log, finished_by=T0 + 700)) == ["into;", "through;"]
    assert max(int(call.query["end_time"]) for call in calls) == T0 + 700
    assert sql_of(from_api(rows)[0]) == ["into;"]


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ({"text": "COMMIT"}, ["commit;"]),
        ({"digest": "d2"}, ["select 2;"]),
        ({"instance": "tidb-1"}, ["select 3;"]),
        ({"instance": "tidb"}, []),
    ],
)
def test_filters_keep_only_what_was_asked_for(asked, found):
    rows = [slow_row(query="commit;"), slow_row(query="select 2;", digest="d2")]
    assert sql_of(from_api([*rows, slow_row(query="select 3;", instance="tidb-1:10080")], **asked)[0]) == found


def test_the_slowest_are_kept_and_the_rest_counted(from_log):
    report = from_log("".join(slow_record(seconds=n, sql=f"q{n};") for n in (2, 9, 1, 5)), limit=2)
    assert (sql_of(report), report.body["omittedRecords"], report.coverage) == (["q9;", "q5;"], 2, "top_n_limited")


def test_what_could_not_be_read_keeps_a_report_from_being_complete(from_log):
    assert from_log(slow_record() + slow_record(sql="cut off")).coverage == "top_n_limited"
    assert from_log(slow_record(sql="cut off")).coverage == "empty"
    full_page = [slow_row(digest="d2", seconds=9), *[slow_row()] * 600]
    assert from_api(full_page, digest="d2")[0].coverage == "top_n_limited"


def test_a_zero_that_was_not_asked_for_is_no_measurement():
    report, [call] = from_api([slow_row(commit_time=0.5)], handoff_fields=["Commit_time", "IsExplicitTxn"])
    assert report.body["records"][0]["fields"] == {"Commit_time": 0.5}
    assert call.query["fields"].endswith("prev_stmt,commit_time")


def test_a_password_is_masked_even_where_the_sql_is_cut(from_log):
    sql = f"create user /*{'x' * 1455}*/ u IDENTIFIED BY '{'hunter2' * 20}';"
    assert "hunter2" not in json.dumps(from_log(slow_record(sql=sql)).body)


def test_a_log_saved_on_windows_reads_the_same(from_log):
    log = slow_record(sql="use a;\nselect '订单';", Digest="d1")
    assert from_log(log.replace("\n", "\r\n"), "utf-8-sig") == from_log(log)


@pytest.mark.parametrize(("text", "encoding"), [("[INFO] server started\n", "utf-8"), (slow_record(), "utf-16")])
def test_another_kind_of_file_is_an_error_and_not_an_empty_report(from_log, text, encoding):
    with pytest.raises(TerminalError, match="no TiDB slow log in UTF-8"):
        from_log(text, encoding)


def test_a_real_list_keeps_the_rules():
    reply = json.loads(third_party("tidb_dashboard/slow_query_list.json").read_bytes())
    times = [row["timestamp"] for row in reply["data"]]
    request = SlowQuery(start=min(times), end=max(times), limit=100, handoff_fields=["Mem_max"])
    with scripted(lambda _: reply) as server:
        tidb = provider(kind="tidb", dashboard={"url": server.url})
        report = tidb.fetch(request, 5)
        assert len(report.body["records"]) + report.body["omittedRecords"] == 100
        assert "3EDFHZJX5iSzvfr" not in json.dumps(report.body)  # the user's name
        with pytest.raises(AssertionError, match=r"^top_sql: no request was given for it$"):
            check_provider(tidb, [request])


def test_a_match_past_where_the_dashboard_cuts_sql_is_kept():
    cut = f"select {'列, ' * 400} from orders".encode()[:1000].decode(errors="replace") + "..."
    report, _ = from_api([slow_row(query=cut), slow_row(query="select 1;")], text="from orders")
    assert (sql_of(report), report.coverage) == ([cut], "ok")
