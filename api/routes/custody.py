"""Tokens, exports, holds and erasure. Each change here is itself an event."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from ...domain.errors import Forbidden
from ...domain.principal import SCOPED, Role
from ...domain.tokens import TokenView
from ...ledger import erasure
from ...ledger.transcripts import export_steps
from ...projections.run_types import RunView
from ..access import Admin, Auditor, Reader, Runner
from ..openapi import describe_text
from ..services import Wired
from ..transport.parameters import Body
from ..transport.problems import reply

router = APIRouter(prefix="/v1", tags=["custody"])


class TokenRequest(BaseModel, extra="forbid", strict=True):
    role: Role
    name: str | None = None
    run: str | None = Field(default=None, description="For the roles evidence and diagnostic.")
    scenario: str | None = Field(default=None, description="For the roles evidence and diagnostic.")
    seconds: int | None = Field(default=None, description="How long it lasts. A scoped one: an hour, at most a day.")


class Reason(BaseModel, extra="forbid"):
    reason: str = Field(description="Stays in the log, so do not repeat what you erase.")


class NewToken(TokenView):
    token: str


class TokenList(TypedDict):
    tokens: list[TokenView]


class RunToErase(TypedDict):
    key: str
    run: str
    held: bool


class ErasurePlan(TypedDict):
    runs: list[RunToErase]


class Tombstone(RunView):
    """An erased run, with the reruns that were erased with it."""

    reruns: list[str]


Asked = Annotated[TokenRequest, Depends(Body(TokenRequest))]
Why = Annotated[Reason, Depends(Body(Reason))]


@router.post("/tokens", response_model=NewToken, status_code=201)
def create_token(token: Runner, asked: Asked, services: Wired) -> Response:
    """A runner may mint only evidence and diagnostic tokens. The secret is shown this once."""
    if token.role != "admin" and asked.role not in SCOPED:
        raise Forbidden(f"A runner mints only {' and '.join(SCOPED)} tokens. Ask an admin for others.")
    minter = token.principal
    secret, made = services.tokens.create(asked.role, asked.name, asked.seconds, asked.run, asked.scenario, minter)
    return reply(NewToken(token=secret, **made.as_json()), 201)


@router.get("/tokens", response_model=TokenList)
def list_tokens(_: Auditor, services: Wired) -> Response:
    """Every token ever made, without its secret."""
    return reply(TokenList(tokens=[token.as_json() for token in services.tokens.all()]))


@router.delete("/tokens/{id}", response_model=TokenView)
def revoke_token(token: Runner, id: str, services: Wired) -> Response:
    """A runner may revoke only what it minted. Every replica refuses the token within seconds."""
    if token.role != "admin" and services.tokens.get(id).created_by != token.key:
        raise Forbidden("A runner revokes only the tokens that it minted. Ask an admin.")
    return reply(services.tokens.revoke(id, token.key).as_json())


@router.post("/runs/{run:id}/export", response_class=Response, responses=describe_text("application/jsonl"))
def export_run(token: Reader, run: str, services: Wired) -> Response:
    """The run's transcript, rejected steps too."""
    return StreamingResponse(export_steps(services.ledger, run, token.key), media_type="application/jsonl")


@router.post("/runs/{run:id}/hold", response_model=RunView)
def place_hold(token: Admin, run: str, asked: Why, services: Wired) -> Response:
    """Blocks erasure and retention."""
    erasure.hold(services.ledger, run, asked.reason, token.key)
    return reply(services.ledger.view(run))


@router.post("/runs/{run:id}/release", response_model=RunView)
def release_hold(token: Admin, run: str, asked: Why, services: Wired) -> Response:
    """Ends the hold."""
    erasure.hold(services.ledger, run, asked.reason, token.key, release=True)
    return reply(services.ledger.view(run))


@router.get("/runs/{run:id}/erasure", response_model=ErasurePlan)
def list_erasure(_: Admin, run: str, services: Wired) -> Response:
    """What erasing this run would take: the run, then its reruns through any depth. Erases nothing."""
    members = erasure.list_erasure(services.ledger, run)
    return reply(ErasurePlan(runs=[RunToErase(key=member.key, run=member.run, held=member.held) for member in members]))


@router.post("/runs/{run:id}/erase", response_model=Tombstone)
def erase_run(token: Admin, run: str, asked: Why, services: Wired) -> Response:
    """Destroys the text of the run and of its reruns for good, and gives its tombstone. Every proof still verifies."""
    _, *reruns = erasure.erase(services.ledger, run, asked.reason, token.key)
    return reply(Tombstone(**services.ledger.view(run), reruns=[rerun.run for rerun in reruns]))
