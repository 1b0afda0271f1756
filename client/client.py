"""Recording steps and reading runs over HTTP. Safe to share between threads.

- `send(step)`, `send_all(steps)`: a `Verdict` for each step: `id`, `status`, `accepted`, `rejected`, `violations`,
  `waived`, `duplicate`, `error`, `specifics`; for an `answer` also `support`, and `feedback` for the agent.
- `check(step)`: the verdict that `send` would get. Nothing is recorded.
- `run(id, as_of=, recorded_by=, position=)`: the run as `causelog show --json` prints it.
- `mint(role, run, scenario, seconds=)`, `scope()`: a scoped token, and what such a token may read.
- `flush(wait=30)`, `close()`: deliver the outbox, and close the client. A `with` block closes the client.

The client masks each step and gives it an `id` and an `at`. It then retries timeouts, lost connections, 408, 429 and
502 to 504 for `wait` seconds (30). The ledger knows a resend by its id, so nothing is recorded twice. One client
serves many threads, and its calls block: from async code, use `asyncio.to_thread`. For a private certificate
authority, pass `tls=ssl.create_default_context(cafile=...)`.

- `Undelivered`: no answer within `wait`; the steps may be recorded. What to do: send its `steps` again: they have
  their ids.
- `Unrecorded`: a step is past a limit, names no run, or is not this token's to send. What to do: read its
  `verdicts`; the other steps are recorded.
- `Refused`: the request failed as a whole, as with a revoked token or an unknown run. What to do: read its `status`,
  `code` and message.

All three are a `causelog.domain.errors.UserError`, as is the `Unavailable` that a read raises when no answer comes.
"""

import json
import ssl
import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..domain.contract.intake import TOO_DEEP, parse_json, to_submission
from ..domain.errors import Unavailable, UserError
from ..domain.values import Json, timestamp
from .courier import Courier
from .errors import Undelivered, Unrecorded
from .outbox import Outbox
from .transport import Transport, batches, run_path
from .verdict import Verdict, unrecorded

Step = Mapping[str, Any]

WAIT_SECONDS = 30.0
OUTBOX_WAIT_SECONDS = 1.0


class Client:
    def __init__(
        self,
        url: str,
        token: str,
        *,
        outbox: str | Path | None = None,
        wait: float | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        """`outbox` is a folder for steps that cannot be delivered yet. A call waits `wait` seconds for the ledger."""
        self._wait = (WAIT_SECONDS if outbox is None else OUTBOX_WAIT_SECONDS) if wait is None else wait
        self._transport = Transport(url, token, tls)
        try_once = partial(self._transport.steps, wait=None)
        self._courier = None if outbox is None else Courier(Outbox(Path(outbox)), try_once)

    def send(self, step: Step) -> Verdict:
        """Records one step. A rejection is a verdict, and no error. With an outbox, this raises nothing."""
        return self.send_all([step])[0]

    def send_all(self, steps: Iterable[Step]) -> list[Verdict]:
        """The same for many, in order and in few requests."""
        return self._submit(steps, self._courier, dry_run=False)

    def check(self, step: Step) -> Verdict:
        """The verdict that `send` would get now. Nothing is recorded."""
        self._catch_up()
        return self._submit([step], None, dry_run=True)[0]

    def run(
        self,
        run: str,
        *,
        as_of: datetime | str | None = None,
        recorded_by: datetime | str | None = None,
        position: int | None = None,
    ) -> Json:
        """The run as `causelog show --json` prints it."""
        cutoffs = {"asOf": as_of, "recordedBy": recorded_by, "position": position}
        query = {name: to_jsonable_python(value) for name, value in cutoffs.items() if value is not None}
        return self._request("GET", run_path(run), query=query)

    def mint(self, role: Literal["evidence", "diagnostic"], run: str, scenario: str, seconds: int | None = None) -> str:
        """A token for one agent in one routed scenario. A retry may leave a second one, whose secret nobody has."""
        asked = {"role": role, "run": run, "scenario": scenario, "seconds": seconds}
        return self._request("POST", "/v1/tokens", asked)["token"]

    def scope(self) -> Json:
        """All that this client's scoped token may read: its route, its question and the schemas of its steps."""
        return self._request("GET", "/v1/scope")

    def flush(self, wait: float = WAIT_SECONDS) -> bool:
        """Waits for the outbox to be delivered. False if steps still wait."""
        return self._courier is None or self._courier.flush(wait)

    def close(self) -> None:
        """What the ledger does not take now stays in the outbox, for the next client on that folder."""
        if self._courier:
            self._courier.flush(self._wait)
            self._courier.close()
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, method: str, path: str, body: Json | None = None, query: Json | None = None) -> Json:
        self._catch_up()
        return self._transport.request(method, path, self._wait, body, query)

    def _catch_up(self) -> None:
        if not self.flush(self._wait):
            raise Unavailable("Steps still wait in the outbox, so the answer would be out of date. Ask again later.")

    def _submit(self, steps: Iterable[Step], courier: Courier | None, dry_run: bool) -> list[Verdict]:
        items = [_prepared(step, may_wait=courier is not None) for step in steps]
        ready = [item for item in items if not isinstance(item, Verdict)]
        answers = iter(courier.send(ready, self._wait) if courier else self._post(ready, dry_run))
        verdicts = [item if isinstance(item, Verdict) else next(answers) for item in items]
        if courier:
            for item in items:
                if isinstance(item, Verdict):
                    courier.note_refusal(item)
        elif any(verdict.error for verdict in verdicts):
            raise Unrecorded(verdicts)
        return verdicts

    def _post(self, steps: list[Json], dry_run: bool) -> list[Verdict]:
        try:
            parts = batches(steps, lambda step: step)
            return [verdict for part in parts for verdict in self._transport.steps(part, self._wait, dry_run)]
        except Unavailable as error:
            raise Undelivered(str(error), steps) from None


def _prepared(step: Step, may_wait: bool) -> Json | Verdict:
    """A masked copy with an id and a time, or why the ledger would not record it."""
    copy = dict(step)
    has_id = copy.get("id") is not None and bool(str(copy["id"]).strip())
    # `at` is content. A caller who names a step may send it again, and that must be a duplicate.
    if copy.get("at") is None and (may_wait or not has_id):
        copy["at"] = timestamp(datetime.now(UTC))
    copy["id"] = str(copy["id"]) if has_id else str(uuid.uuid4())
    try:
        return to_submission(parse_json(json.dumps(copy, default=to_jsonable_python).encode())).step
    except UserError as error:
        return unrecorded(copy, error)
    except RecursionError:
        return unrecorded(copy, TOO_DEEP)
    except (TypeError, ValueError, PydanticSerializationError) as error:
        return unrecorded(copy, f"The step cannot be written as JSON ({type(error).__name__}). Give it plain values.")
