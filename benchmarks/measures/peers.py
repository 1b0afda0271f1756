"""The baselines. This file runs in the peers' own environment, and imports nothing of Causelog.

Usage: peers.py FUNCTION ARGUMENTS. One that is not a server prints its figure.
"""

import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

import psycopg
from eventsourcing.application import AggregateNotFoundError, Application
from eventsourcing.domain import Aggregate, event
from psycopg.conninfo import conninfo_to_dict

Json = dict[str, Any]


class Run(Aggregate):
    @staticmethod
    def create_id(name: str) -> UUID:
        return uuid5(NAMESPACE_URL, name)

    @event("Started")
    def __init__(self, name: str) -> None:
        self.steps: list[Json] = []

    @event("Stepped")
    def add(self, step: Json) -> None:
        self.steps.append(step)


def _is_postgres(db: str) -> bool:
    return db.startswith("postgresql://")


def _application(db: str) -> Application[UUID]:
    if not _is_postgres(db):
        return Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": db})
    given = {f"POSTGRES_{name.upper()}": str(value) for name, value in conninfo_to_dict(db).items()}
    return Application(env={"PERSISTENCE_MODULE": "eventsourcing.postgres", "POSTGRES_PASSWORD": "none", **given})


def _lines(transcript: str) -> list[bytes]:
    return Path(transcript).read_bytes().splitlines()


def _in_groups(items: Any, size: int) -> Iterator[list[Any]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def serve(db: str, port: str) -> None:
    """Plain FastAPI that loads and saves a stock aggregate, with no authentication, masking, rules or proofs."""
    import uvicorn
    from fastapi import FastAPI

    app, runs = FastAPI(), _application(db)

    @app.post("/v1/steps")
    def send(step: Json) -> Json:
        try:
            run = runs.repository.get(Run.create_id(step["run"]))
        except AggregateNotFoundError:
            run = Run(step["run"])
        run.add(step)
        runs.save(run)
        return {"verdict": "accepted"}

    uvicorn.run(app, host="127.0.0.1", port=int(port), access_log=False, log_level="error")


def phoenix(db: str, folder: str, port: str) -> None:
    """Phoenix on loopback, with usage reporting and downloads off, and its own defaults for storage."""
    os.environ.update(
        PHOENIX_HOST="127.0.0.1",
        PHOENIX_PORT=port,
        PHOENIX_WORKING_DIR=folder,
        PHOENIX_SQL_DATABASE_URL=db if _is_postgres(db) else f"sqlite:///{db}",
        PHOENIX_TELEMETRY_ENABLED="false",
        PHOENIX_DISABLE_AGENT_ASSISTANT="true",
        PHOENIX_ALLOW_EXTERNAL_RESOURCES="false",
    )
    from phoenix.server import app, main

    app.GrpcServer = lambda *_, **__: nullcontext()  # it would listen on every address, and no setting stops that
    sys.argv[1:] = ["serve"]
    main.main()


def groundlens(answers: str) -> float:
    """The mean milliseconds of CPU for an answer, with nothing stored. The first only warms up."""
    from groundlens import verify

    seconds = []
    for case in map(json.loads, _lines(answers)):
        # It takes no question as evidence, so that is one more passage: both sides then search the same text.
        texts = [case["question"], *(call["output"] or call.get("error") for call in case["calls"])]
        passages = [(str(number), text) for number, text in enumerate(texts) if text]
        started = time.process_time()
        verify(case["answer"], passages)
        seconds.append(time.process_time() - started)
    return 1000 * sum(seconds[1:]) / len(seconds[1:])


def langgraph(db: str, transcript: str) -> float:
    """The checkpoint saver's `put`, in process, with one changed channel."""
    from langgraph.checkpoint.base import empty_checkpoint
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.checkpoint.sqlite import SqliteSaver

    steps, configs = [json.loads(line) for line in _lines(transcript)], {}
    with (PostgresSaver if _is_postgres(db) else SqliteSaver).from_conn_string(db) as saver:
        saver.setup()
        started = time.perf_counter()
        for number, step in enumerate(steps):
            config = configs.get(step["run"]) or {"configurable": {"thread_id": step["run"], "checkpoint_ns": ""}}
            versions = {"step": number + 1}
            checkpoint = {**empty_checkpoint(), "channel_values": {"step": step}, "channel_versions": versions}
            configs[step["run"]] = saver.put(config, checkpoint, {"source": "loop", "step": number}, versions)
        return len(steps) / (time.perf_counter() - started)


def insert(db: str, transcript: str) -> float:
    """The transcript's lines as they are, keyed by stream and version, 100 a commit."""
    rows = [(json.loads(line)["run"], number, line) for number, line in enumerate(_lines(transcript))]
    if _is_postgres(db):
        connection, mark, binary = psycopg.connect(db), "%s", "BYTEA"
    else:
        connection, mark, binary = sqlite3.connect(db), "?", "BLOB"
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    cursor = connection.cursor()
    cursor.execute(f"CREATE TABLE raw (stream TEXT, version BIGINT, body {binary}, PRIMARY KEY (stream, version))")
    connection.commit()
    started = time.perf_counter()
    for group in _in_groups(rows, 100):
        cursor.executemany(f"INSERT INTO raw VALUES ({mark}, {mark}, {mark})", group)
        connection.commit()
    return len(rows) / (time.perf_counter() - started)


def fill(db: str, transcript: str, count: str) -> float:
    """Saves so many stock events, each with a step, for `read`."""
    application, started = _application(db), time.perf_counter()
    for number, lines in enumerate(_in_groups(islice(cycle(_lines(transcript)), int(count)), 500)):
        run = Run(str(number))
        for line in lines[1:]:
            run.add(json.loads(line))
        application.save(run)
    return int(count) / (time.perf_counter() - started)


def read(db: str) -> float:
    """Reads the log in pages of 500, and decodes each event with the stock mapper."""
    application, start, count = _application(db), 1, 0
    started = time.perf_counter()
    while page := application.recorder.select_notifications(start, 500):
        for notification in page:
            application.mapper.to_domain_event(notification)
        start, count = page[-1].id + 1, count + len(page)
    return count / (time.perf_counter() - started)


if __name__ == "__main__":
    functions = (serve, phoenix, groundlens, langgraph, insert, fill, read)
    work = {function.__name__: function for function in functions}[sys.argv[1]]
    print(work(*sys.argv[2:]))
