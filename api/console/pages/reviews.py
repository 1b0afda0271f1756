"""Recording a review, under the same checks as the API."""

from hashlib import sha256
from typing import get_args

from fastapi import Request, Response

from ....domain.contract.intake import to_submission
from ....domain.contract.steps import Review
from ....domain.contract.verdict import Verdict
from ....domain.errors import Forbidden, UserError
from ....domain.principal import check_role
from ....domain.tokens import Caller
from ....domain.values import Json
from ...services import Services, Wired
from ...transport.problems import status_of
from ..opened_run import OpenedRun
from ..rendering import page, redirect
from ..routing import page_router
from ..visitors import Posted, Visiting

router = page_router()

DECISIONS = get_args(Review.model_fields["decision"].annotation)
# After one of these there is something new to review.
_CONCLUDING = ("packet", "reserve", "reconciliation", "response", "answer", "abort")


def why_no_review(token: Caller, run: OpenedRun) -> str | None:
    try:
        check_role(token.principal, {"type": "review", "run": run.id})
    except Forbidden:
        return f"The role {token.role} cannot review. Sign in as a reviewer to record one."
    return None


@router.post("/runs/{run:id}/reviews")
def record_review(request: Request, visitor: Visiting, form: Posted, run: str, services: Wired) -> Response:
    opened = OpenedRun(services, run).unerased()
    typed = {name: form.get(name, "") for name in ("decision", "note")}
    step = {"type": "review", "run": opened.id, "id": _make_id(opened, visitor.token, typed), **typed}
    try:
        _record(services, visitor.token, step)
    except UserError as error:
        return page(request, "review", status_of(error), run=opened, decisions=DECISIONS, error=str(error), typed=typed)
    return redirect(opened.link() + "#recorded")


def _make_id(run: OpenedRun, token: Caller, typed: dict[str, str]) -> str:
    """Make a review's id, by which the ledger knows a repeat.

    The same words are one review until their author says something else, or the run concludes something new.
    """
    words = "review-" + sha256(f"{token.key} {typed['decision']} {typed['note']}".encode()).hexdigest()[:16]
    since = 0
    for step in run.all_steps:
        is_own_review = step["type"] == "review" and step["sender"] == token.key
        says_otherwise = is_own_review and not (step["id"] or "").startswith(words)
        if says_otherwise or step["type"] in _CONCLUDING:
            since = step["step"]
    return f"{words}-{since}"


def _record(services: Services, token: Caller, step: Json) -> None:
    # A slip in a form goes back to its author. It need not stand in the run for good as a rejected step.
    _check(services.ledger.dry_run([to_submission(step)], token.principal)[0])
    _check(services.ledger.record([step], token.principal, "api")[0])


def _check(answer: Verdict | UserError) -> None:
    if isinstance(answer, UserError):
        raise answer
    if not answer.accepted:
        raise UserError(" ".join(f"{violation.path}: {violation.message}" for violation in answer.violations))
