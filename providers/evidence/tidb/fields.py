"""The Slow Query fields that may leave the provider. Users, hosts and plans are left out on purpose."""

import re
from typing import Literal, NamedTuple

Value = str | float | int | bool
Unit = Literal["seconds", "bytes", "count", "text", "flag", "id"]


class Field(NamedTuple):
    name: str  # as in the slow log
    api_name: str | None  # as in the Dashboard's API, where that has it
    unit: Unit

    def read(self, raw: object) -> Value | None:
        """The typed value of a log's text or an API's JSON, or None if it is empty or no measurement."""
        text = "" if raw is None else str(raw).strip()
        if not text:
            return None
        if self.unit == "text":
            return text
        if self.unit == "id":  # it can prove a link, so nothing else may pass for one
            return text if re.fullmatch(r"0|[1-9][0-9]{0,19}", text) else None
        if self.unit == "flag":
            return {"true": True, "1": True, "false": False, "0": False}.get(text.lower())
        try:
            number = float(text)
        except ValueError:
            return None
        if not 0 <= number < 2**63:  # NaN fails this too
            return None
        return number if self.unit == "seconds" else round(number)


def _by_name(*fields: Field) -> dict[str, Field]:
    return {field.name: field for field in fields}


# Connection and transaction ids pass 2**53, so they stay text.
IDENTITY = _by_name(
    Field("Digest", "digest", "text"),
    Field("Conn_ID", "connection_id", "id"),
    Field("Txn_start_ts", "txn_start_ts", "id"),
    Field("Query_time", "query_time", "seconds"),
    Field("Prev_stmt", "prev_stmt", "text"),
)

CHOOSABLE = _by_name(
    Field("Parse_time", "parse_time", "seconds"),
    Field("Compile_time", "compile_time", "seconds"),
    Field("Optimize_time", "optimize_time", "seconds"),
    Field("Wait_TS", "wait_ts", "seconds"),
    Field("Cop_time", "cop_time", "seconds"),
    Field("Process_time", "process_time", "seconds"),
    Field("Wait_time", "wait_time", "seconds"),
    Field("Backoff_time", "backoff_time", "seconds"),
    Field("LockKeys_time", "lock_keys_time", "seconds"),
    Field("Prewrite_time", "prewrite_time", "seconds"),
    Field("Commit_time", "commit_time", "seconds"),
    Field("Get_commit_ts_time", "get_commit_ts_time", "seconds"),
    Field("Commit_backoff_time", "commit_backoff_time", "seconds"),
    Field("Resolve_lock_time", "resolve_lock_time", "seconds"),
    Field("Local_latch_wait_time", "local_latch_wait_time", "seconds"),
    Field("Exec_retry_time", "exec_retry_time", "seconds"),
    Field("Write_sql_response_total", "write_sql_response_total", "seconds"),
    Field("Cop_proc_max", "cop_proc_max", "seconds"),
    Field("Cop_wait_max", "cop_wait_max", "seconds"),
    Field("Write_keys", "write_keys", "count"),
    Field("Write_size", "write_size", "bytes"),
    Field("Prewrite_region", "prewrite_region", "count"),
    Field("Txn_retry", "txn_retry", "count"),
    Field("Request_count", "request_count", "count"),
    Field("Process_keys", "process_keys", "count"),
    Field("Total_keys", "total_keys", "count"),
    Field("Rocksdb_key_skipped_count", "rocksdb_key_skipped_count", "count"),
    Field("Rocksdb_block_read_byte", "rocksdb_block_read_byte", "bytes"),
    Field("Mem_max", "memory_max", "bytes"),
    Field("Disk_max", "disk_max", "bytes"),
    Field("DB", "db", "text"),
    Field("Index_names", "index_names", "text"),
    Field("Stats", "stats", "text"),
    Field("Backoff_types", "backoff_types", "text"),
    Field("Cop_proc_addr", "cop_proc_addr", "text"),
    Field("Cop_wait_addr", "cop_wait_addr", "text"),
    Field("Succ", "success", "flag"),
    Field("Is_internal", "is_internal", "flag"),
    Field("Plan_digest", None, "text"),
    Field("Result_rows", None, "count"),
    Field("IsExplicitTxn", None, "flag"),
)

FIELDS = IDENTITY | CHOOSABLE
