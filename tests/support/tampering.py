"""Somebody with full rights on the database, with or without the signing key."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import psycopg

from causelog.cli.wiring.settings import load_settings
from causelog.cli.wiring.store import make_sealer
from causelog.ledger.ledger import Ledger
from causelog.proofs.merkle import Frontier

COLUMNS = ("position", "subject", "number", "stream", "version", "topic", "nodes", "header", "salt", "body")


def sql(db, statement, *parameters):
    if db.startswith("postgresql://"):
        with psycopg.connect(db, autocommit=True) as connection:
            cursor = connection.execute(statement.replace("?", "%s"), parameters)
            return cursor.fetchall() if cursor.description else []
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


class Forger:
    def __init__(self, db):
        self.db = db
        for guard in ("update", "delete"):
            on = " ON causelog_events" if db.startswith("postgresql://") else ""
            self.sql(f"DROP TRIGGER causelog_events_no_{guard}{on}")
        found = self.sql(f"SELECT {', '.join(COLUMNS)} FROM causelog_events ORDER BY position")
        self.rows = [dict(zip(COLUMNS, row, strict=True)) for row in found]

    def sql(self, statement, *parameters):
        return sql(self.db, statement, *parameters)

    def at(self, position):
        return self.rows[position - 1]

    def edit_header(self, row, **fields):
        row["header"] = json.dumps({**json.loads(row["header"]), **fields}, separators=(",", ":")).encode()

    def edit_body(self, position, old, new, commit=False):
        row = self.at(position)
        assert old in row["body"]
        row["body"] = row["body"].replace(old, new)
        if commit:
            self.edit_header(row, commitment=sha256(row["salt"] + row["body"]).hexdigest())

    def renumber(self, headers=False):
        for position, row in enumerate(self.rows, 1):
            row["position"] = position
            if headers:
                self.edit_header(row, position=position)

    def rehash(self, only=None):
        tree = Frontier()
        for row in self.rows:
            nodes = tree.append(row["header"])
            if only in (None, row["position"]):
                row["nodes"] = nodes

    def save(self):
        self.sql("DELETE FROM causelog_events")
        if self.rows:
            values = ",".join([f"({','.join('?' * len(COLUMNS))})"] * len(self.rows))
            self.sql(f"INSERT INTO causelog_events VALUES {values}", *(row[c] for row in self.rows for c in COLUMNS))


def rewrite_and_reseal(cli, db, position):
    """The operator edits an event, and seals the new history with the store's own key. No seal shows it."""
    forger = Forger(db)
    forger.edit_body(position, b"CPU", b"RAM", commit=True)
    forger.rehash()
    forger.save()
    forger.sql("DELETE FROM causelog_seals")
    shutil.rmtree(Path(os.environ["CAUSELOG_HOME"], "seals"))
    assert cli("rebuild", "--db", db).code == 0
    with Ledger(db) as ledger:
        make_sealer(load_settings(), ledger).seal()
