"""A provider that is a program: one request as JSON on its standard input, one answer on its standard output."""

import atexit
import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO, Any

from pydantic import Field

from ..base import Report, Request, TerminalError, TransientError
from ..options import Setup
from .program import ProgramOptions, find_program

MAX_OUTPUT_BYTES = 1024 * 1024


class CommandOptions(ProgramOptions):
    """A program that is run for each request. It reads one JSON object, writes one of at most 1 MiB, and exits 0.

    - `{"report": {...}, "coverage": "ok"}`: The coverage is `ok`, `top_n_limited` (something was left out),
      `aggregate_only` or `empty`. Only the runner decides what an empty answer means.
    - `{"error": {"code": "...", "message": "...", "transient": true}}`: Only a transient error is retried. After the
      code `provider_auth_bounded_failure` or `provider_unsupported`, the run stops using that operation.

    `providers/base.py` defines each request, and `providers/report_models.py` each report. A report of another
    shape, or with data from outside the range, fails its query.
    """

    operations: frozenset[str] = Field(min_length=1)
    """Those that it answers, such as `metric_range`."""
    timeout_seconds: float = Field(default=60, gt=0)
    """After this it is killed, with its children."""


class Command:
    """It runs with no shell, and sees none of Causelog's secrets but those that its table names."""

    def __init__(self, setup: Setup) -> None:
        options = setup.options(CommandOptions)
        self._command, self._env = find_program(setup, options)
        self._folder = setup.folder
        self._timeout = options.timeout_seconds
        self.operations = options.operations

    def fetch(self, request: Request, timeout: float) -> Report:
        timeout = min(timeout, self._timeout)
        # Files, unlike pipes, cannot block either side.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            stdin.write(json.dumps({"request": request.as_json(), "timeoutSeconds": timeout}).encode())
            stdin.seek(0)
            if status := self._run(stdin, stdout, stderr, timeout):
                stderr.seek(0)
                last_line = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise TerminalError("provider_bad_reply", f"The command exited with {status}. {last_line}".strip())
            stdout.seek(0)
            return _report(stdout.read())

    def _run(self, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes], timeout: float) -> int:
        deadline = time.monotonic() + timeout
        streams: dict[str, Any] = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        try:
            process = subprocess.Popen(
                self._command, **streams, cwd=self._folder, env=self._env, start_new_session=True
            )
        except OSError as error:
            raise TerminalError("provider_unsupported", f"The command did not start: {error.strerror}.") from None
        stop = atexit.register(lambda: _stop(process))  # a run can end, and we with it, before the timeout
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.02)
                if max(os.fstat(stream.fileno()).st_size for stream in (stdout, stderr)) > MAX_OUTPUT_BYTES:
                    raise TerminalError("provider_bad_reply", "The command wrote over 1 MiB.")
                if process.returncode is not None:
                    return process.returncode
                if time.monotonic() > deadline:
                    raise TransientError("provider_timeout", f"The command did not finish in {timeout:.3g} s.")
        finally:
            stop()
            atexit.unregister(stop)


def _stop(process: "subprocess.Popen[Any]") -> None:
    """With its children, which share its process group."""
    if process.poll() is None:
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _report(output: bytes) -> Report:
    try:
        answer = json.loads(output)
    except (ValueError, RecursionError):
        answer = None
    match answer:
        case {"error": {"code": str(code), "message": str(message), **rest}} if code.strip() and message.strip():
            raise (TransientError if rest.get("transient") is True else TerminalError)(code[:100], message)
        case {"report": dict(body), "coverage": coverage}:
            return Report(body, coverage)
        case _:
            expected = '{"report": {...}, "coverage": "..."} or {"error": {"code": "...", "message": "..."}}'
            raise TerminalError("provider_bad_reply", f"The command must print one JSON object: {expected}.")
