"""A run as it was recorded, beside its replay under a policy that the reader edits."""

import json

from fastapi import Request, Response

from ....domain.contract.policy import Policy, parse_policy
from ....domain.errors import UserError
from ....projections.diff import read_fields
from ....projections.replay import replay
from ...services import Wired
from ...transport.parameters import Cutoffs
from ..forms import read_form
from ..opened_run import OpenedRun
from ..parts.sides import set_side_by_side
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()


class _Replaying(Cutoffs):
    policy: str = ""


def _as_toml(policy: Policy) -> str:
    """Writes a policy's values, in TOML as in JSON. It names no ruleset, so that a run keeps its own."""
    values = ((key, value) for key, value in policy.as_json().items() if key != "rules")
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values)


@router.get("/runs/{run:id}/replay")
def show_replay(request: Request, _: Visiting, run: str, services: Wired) -> Response:
    """The policy is in the address, since a replay writes nothing and is worth sharing."""
    wanted = read_form(request, _Replaying).values
    typed, opened = wanted.policy.replace("\r\n", "\n"), OpenedRun.at_latest(services, run, wanted)
    edited, frozen = "policy" in request.query_params, opened.diagnosis.run.policy or services.ledger.policy
    presets = {"Default": _as_toml(Policy())}
    if services.ledger.policy != Policy():
        presets["This server's"] = _as_toml(services.ledger.policy)
    form = {"run": opened, "policy": typed if edited else _as_toml(frozen), "presets": presets, "edited": edited}
    try:
        policy = parse_policy(typed.encode(), "The policy") if edited else None
    except UserError as error:
        return page(request, "replay", 400, error=str(error), **form)
    replayed = replay(opened.history, policy, opened.id)
    before, after = frozen.model_dump(mode="json"), (policy or frozen).model_dump(mode="json")
    return page(
        request,
        "replay",
        changes=replayed.changes,
        read_again=replayed.read_again,
        edits=[
            key for key in after if after[key] != before[key] and (key != "rules" or (policy and policy.names_rules))
        ],
        groups=set_side_by_side(read_fields(opened.diagnosis), read_fields(replayed.diagnosis)),
        **form,
    )
