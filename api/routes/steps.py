"""POST /v1/steps."""

import asyncio
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from ...domain.contract.intake import MAX_REQUEST_STEPS, Submission, parse_json, to_submission
from ...domain.contract.masking import may_hold_secret
from ...domain.contract.verdict import VerdictRecord, ViolationRecord
from ...domain.errors import TooLarge, UserError
from ...domain.principal import Principal
from ...domain.recorded import Arrival
from ...domain.values import timestamp
from ...ledger.ledger import Answer, Ledger
from ..access import Sender
from ..transport.problems import Problem, problem_of, reply

router = APIRouter(tags=["steps"])

# A larger body is read in a thread, so that it holds up no other request. Masking costs far more than parsing.
_INLINE_BYTES = 32 * 2**10
_INLINE_MASKED_BYTES = 4 * 2**10
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_ARRIVALS: dict[str, Arrival] = {"api": "api", "gateway": "gateway", "hook": "hook"}
_STEP = {"$ref": "#/components/schemas/Step"}
_OPENAPI_REQUEST = {
    "parameters": [
        {"name": "dryRun", "in": "query", "description": "Judge without recording.", "schema": {"type": "boolean"}},
        {
            "name": "arrival",
            "in": "query",
            "description": "What sends the steps, on the sender's word.",
            "schema": {"type": "string", "enum": list(_ARRIVALS)},
        },
    ],
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {"anyOf": [_STEP, {"type": "array", "items": _STEP, "maxItems": MAX_REQUEST_STEPS}]}
            }
        },
    },
}


class Unrecorded(TypedDict):
    """An item of an array that was neither judged nor recorded. `error` says why."""

    verdict: Literal["unrecorded"]
    duplicate: bool
    waived: list[str]
    violations: list[ViolationRecord]
    error: Problem


class VerdictList(TypedDict):
    verdicts: list[VerdictRecord | Unrecorded]


@router.post(
    "/v1/steps",
    response_model=VerdictRecord | VerdictList,
    responses={422: {"model": VerdictRecord, "description": "The step is recorded, and rejected."}},
    openapi_extra=_OPENAPI_REQUEST,
)
async def send_steps(request: Request, token: Sender) -> Response:
    """One step gets its verdict. An array gets one for each item, and a bad item costs no other."""
    dry_run, arrival = _read_query(request)
    body = await request.body()
    ledger: Ledger = request.app.state.services.ledger
    now = timestamp(ledger.clock())
    if _is_quick_to_read(body):
        single, items = _parse(body, now)
    else:
        single, items = await run_in_threadpool(_parse, body, now)
    answers = await _answer(ledger, items, token.principal, arrival, dry_run)
    verdicts = [_as_json(answer) for answer in answers]
    if not dry_run:
        outcomes = ("duplicate" if verdict["duplicate"] else verdict["verdict"] for verdict in verdicts)
        request.app.state.metrics.steps.update(outcomes)
    if not single:
        return reply(VerdictList(verdicts=verdicts))
    if isinstance(answers[0], UserError):
        raise answers[0]
    return reply(verdicts[0], 200 if answers[0].accepted else 422)


def _read_query(request: Request) -> tuple[bool, Arrival]:
    """Returns whether this is a dry run, and how the steps arrive."""
    if not request.scope["query_string"]:
        return False, "api"
    dry_run = request.query_params.get("dryRun", "false").lower()
    arrival = request.query_params.get("arrival", "api")
    # A misspelt dry run must not be recorded for good.
    if dry_run not in _FLAGS:
        raise UserError("The parameter dryRun is true or false.")
    if arrival not in _ARRIVALS:
        raise UserError(f"The parameter arrival is one of: {', '.join(_ARRIVALS)}.")
    return _FLAGS[dry_run], _ARRIVALS[arrival]


def _is_quick_to_read(body: bytes) -> bool:
    return len(body) < _INLINE_MASKED_BYTES or (len(body) < _INLINE_BYTES and not may_hold_secret(body))


def _parse(body: bytes, now: str) -> tuple[bool, list[Submission | UserError]]:
    """Returns whether the body is a single step, and its items, each masked or refused."""
    value = parse_json(body)
    if not isinstance(value, list):
        return True, [_read_item(value, now)]
    if len(value) > MAX_REQUEST_STEPS:
        raise TooLarge(f"A request holds at most {MAX_REQUEST_STEPS:,} steps. Send them in several.")
    return False, [_read_item(item, now) for item in value]


def _read_item(value: Any, now: str) -> Submission | UserError:
    try:
        return to_submission(value, now)
    except UserError as error:
        return error.with_traceback(None)  # its frames would keep the refused value alive


async def _answer(
    ledger: Ledger, items: list[Submission | UserError], sender: Principal, arrival: Arrival, dry_run: bool
) -> list[Answer]:
    """Judges the items that could be read, and gives every item its answer, in the order sent."""
    submissions = [item for item in items if not isinstance(item, UserError)]
    if not submissions:
        judged = []
    elif dry_run:
        judged = await run_in_threadpool(ledger.dry_run, submissions, sender)
    else:
        judged = await asyncio.wrap_future(ledger.submit(submissions, sender, arrival))
    verdicts = iter(judged)
    return [item if isinstance(item, UserError) else next(verdicts) for item in items]


def _as_json(answer: Answer) -> VerdictRecord | Unrecorded:
    if isinstance(answer, UserError):
        return Unrecorded(verdict="unrecorded", duplicate=False, waived=[], violations=[], error=problem_of(answer))
    return answer.as_json()
