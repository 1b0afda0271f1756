"""One slow statement, from the log or the API, and what its record can prove."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ....domain.contract.masking import mask_text
from .fields import Value

_MAX_SQL = 1500
_NO_TRANSACTION = ("0", "18446744073709551615")  # stale reads and point gets share these
_COMMIT = re.compile(r"(?:/\*[^*]*\*/\s*)?commit(?:\s+work)?\s*(?:/\*[^*]*\*/\s*)?;?", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    start: datetime
    end: datetime
    instance: str | None
    sql: str
    values: Mapping[str, Value]
    is_cut: bool = False
    """The source gave only the beginning of the SQL, after it had searched all of it."""

    @property
    def seconds(self) -> float:
        return float(self.values["Query_time"])

    @property
    def link_key(self) -> str | None:
        """The transaction's id, which is unique in a cluster, or else this very record of a session."""
        transaction, session = self.values.get("Txn_start_ts", "0"), self.values.get("Conn_ID", "0")
        if transaction not in _NO_TRANSACTION:
            return f"Txn_start_ts={transaction}"
        if session != "0":
            return f"Conn_ID={session}@{self.instance or 'tidb'}/{self.end.timestamp():.6f}"
        return None

    @property
    def prev_stmt(self) -> str | None:
        """The statement before a COMMIT. On any other record the value means nothing."""
        return str(self.values["Prev_stmt"]) if is_commit(self.sql) and "Prev_stmt" in self.values else None


def make_statement(finished: datetime, instance: str | None, sql: str, values: Mapping[str, Value]) -> Statement | None:
    """TiDB stamps a record when the statement finishes. None if its execution interval cannot be known."""
    if "Query_time" not in values:
        return None
    try:
        end = finished.astimezone(UTC)
        return Statement(end - timedelta(seconds=float(values["Query_time"])), end, instance, sql, values)
    except OverflowError:
        return None


def is_commit(sql: str) -> bool:
    return bool(_COMMIT.fullmatch(sql[:1000].strip()))


def excerpt(sql: str) -> str:
    """Masked before it is cut, since half a secret might no longer be recognized."""
    masked = mask_text(sql)
    return masked if len(masked) <= _MAX_SQL else f"{masked[:_MAX_SQL]}…"
