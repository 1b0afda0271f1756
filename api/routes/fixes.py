"""Fixes. No route sets a status: it follows from rollouts and reruns."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field

from ...domain.fixes import Proposal
from ...ledger import fixes
from .. import schemas
from ..access import Reader, Runner
from ..services import Wired
from ..transport.parameters import Body
from ..transport.problems import reply

router = APIRouter(prefix="/v1/fixes", tags=["fixes"])


class Rollout(BaseModel, extra="forbid"):
    build: str = Field(max_length=fixes.LONGEST_BUILD)


Proposed = Annotated[Proposal, Depends(Body(Proposal))]
RolledOut = Annotated[Rollout, Depends(Body(Rollout))]


@router.post("", response_model=schemas.Fix, status_code=201)
def add_fix(token: Runner, proposal: Proposed, services: Wired) -> Response:
    """Takes the keys of a fix's TOML file, as JSON."""
    return reply(fixes.add_fix(services.ledger, proposal, token.key), 201)


@router.get("", response_model=schemas.Fixes)
def list_fixes(_: Reader, services: Wired) -> Response:
    """Oldest first."""
    return reply({"fixes": fixes.fix_views(services.ledger)})


@router.get("/{id:id}", response_model=schemas.Fix)
def show_fix(_: Reader, id: str, services: Wired) -> Response:
    """The status, each expectation with its evidence, and the next action."""
    return reply(fixes.fix_view(services.ledger, id))


@router.post("/{id:id}/deployed", response_model=schemas.Fix)
def record_rollout(token: Runner, id: str, rollout: RolledOut, services: Wired) -> Response:
    """Only runs recorded after this, on this build, can verify the fix."""
    return reply(fixes.deploy_fix(services.ledger, id, rollout.build, token.key))
