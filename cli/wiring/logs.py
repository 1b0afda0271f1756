"""The server's log: one JSON object a line, on standard error.

Each line on standard error is a JSON object with `time`, `level` and `event`. No line holds a body, a URL that was
asked for, a token or a password. An exception is logged as its type, in `error`, and its place, in `frames`: its
message could quote a step. There is no access log, since the ledger itself records each write with its sender.

- `serving`, `stopped`: the start, with the address and the store, and a clean end.
- `lease_taken`, `lease_lost`: this replica began or ceased to run `worker`.
- `lease_failed`: the store does not answer. `problem` has the database's own reason.
- `worker_failed`: `worker` failed, and will try again. The same `problem` is not logged twice in a row.
"""

import logging
import sys
import threading
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

from ...domain.contract.masking import mask


def _strip_text(_: WrappedLogger, __: str, line: EventDict) -> EventDict:
    """An exception's message can quote a step, so only its type and its frames are kept."""
    error = line.pop("exc_info", None)
    if error is True:
        error = sys.exception()
    elif isinstance(error, tuple):
        _, error, _ = error
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        line["error"] = type(error).__name__
        line["frames"] = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames[-12:]]
    # A library's later lines can show an exception or a value.
    return mask({**line, "event": str(line["event"]).partition("\n")[0]})


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    structlog.get_logger().error("thread_failed", exc_info=failure.exc_value)


def log_as_json() -> None:
    chain = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso", key="time")]
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=chain,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _strip_text,
                structlog.processors.JSONRenderer(),
            ],
        )
    )
    # Libraries say at level INFO which URLs they call, and a URL can hold a query.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("causelog").setLevel(logging.INFO)
    logging.captureWarnings(True)
    threading.excepthook = _thread_failed
    structlog.configure(
        processors=[*chain, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("causelog"),
    )
