"""Fixes. No route sets a status: it follows from rollouts and reruns."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from ...domain.fixes import Proposal
from ...ledger import fixes
from ...ledger.fix_views import fix_view, fix_views
from ...projections.fix_view import FixView
from ..access import Reader, Runner
from ..services import Wired
from ..transport.parameters import Body
from ..transport.problems import reply

router = APIRouter(prefix="/v1/fixes", tags=["fixes"])


class FixList(TypedDict):
    fixes: list[FixView]


class NewRollout(BaseModel, extra="forbid"):
    build: str = Field(max_length=fixes.LONGEST_BUILD)


Proposed = Annotated[Proposal, Depends(Body(Proposal))]
RolledOut = Annotated[NewRollout, Depends(Body(NewRollout))]


@router.post("", response_model=FixView, status_code=201)
def add_fix(token: Runner, proposal: Proposed, services: Wired) -> Response:
    """Takes the keys of a fix's TOML file, as JSON."""
    return reply(fixes.add_fix(services.ledger, proposal, token.key), 201)


@router.get("", response_model=FixList)
def list_fixes(_: Reader, services: Wired) -> Response:
    """Oldest first."""
    return reply(FixList(fixes=fix_views(services.ledger)))


@router.get("/{id:id}", response_model=FixView)
def show_fix(_: Reader, id: str, services: Wired) -> Response:
    """The status, each expectation with its evidence, and the next action."""
    return reply(fix_view(services.ledger, id))


@router.post("/{id:id}/deployed", response_model=FixView)
def record_rollout(token: Runner, id: str, rollout: RolledOut, services: Wired) -> Response:
    """Only runs recorded after this, on this build, can verify the fix."""
    return reply(fixes.deploy_fix(services.ledger, id, rollout.build, token.key))
