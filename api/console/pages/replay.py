"""Two sides of a page: a run as recorded beside its replay, or beside another run."""

import json
from typing import NamedTuple

from fastapi import Request, Response

from ....domain.contract.policy import Policy, parse_policy
from ....domain.errors import Unavailable, UserError
from ....domain.run.state import Diagnosis
from ....domain.text import has_text
from ....ledger.ledger import Ledger
from ....ledger.search import find_runs
from ....projections.diff import SECTIONS, read_fields
from ....projections.filters import RunFilter
from ....projections.replay import replay
from ...services import Wired
from ...transport.parameters import Cutoffs
from ...transport.problems import status_of
from ..forms import read_form
from ..opened_run import OpenedRun
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting
from .run_list import ListedRun, with_codes

router = page_router()

_SAME_SHOWN = 8
_SUGGESTED = 20


class _Replaying(Cutoffs):
    policy: str = ""


class _Comparing(Cutoffs):
    other: str | None = None


class _Cell(NamedTuple):
    own: list[str]
    same: list[str]
    hidden: int
    """How many more texts are the same on both sides."""


class _Row(NamedTuple):
    field: str
    cells: tuple[_Cell, _Cell]

    @property
    def differs(self) -> bool:
        return any(cell.own for cell in self.cells)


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
        edits=[
            key for key in after if after[key] != before[key] and (key != "rules" or (policy and policy.names_rules))
        ],
        groups=_set_side_by_side(opened.diagnosis, replayed.diagnosis),
        **form,
    )


@router.get("/runs/{run:id}/compare")
def compare_runs(request: Request, _: Visiting, run: str, services: Wired) -> Response:
    form = read_form(request, _Comparing)
    opened = OpenedRun.at_latest(services, run, form.values)
    shown = {"run": opened, "related": _related(services.ledger, opened)}
    if form.values.other is None:
        return page(request, "compare", form=form, **shown)
    try:
        other = OpenedRun(services, form.values.other).unerased()
    except Unavailable:
        raise
    except UserError as error:
        return page(request, "compare", status_of(error), form=form.with_problem("other", error), **shown)
    groups = _set_side_by_side(opened.diagnosis, other.diagnosis)
    return page(request, "compare", form=form, other=other, groups=groups, **shown)


def _related(ledger: Ledger, run: OpenedRun) -> list[ListedRun]:
    """The ticket's other runs or, if it has none, the newest."""

    def others(ticket: str | None) -> list[ListedRun]:
        rows = find_runs(ledger, RunFilter(ticket=ticket), _SUGGESTED).rows
        return [with_codes(row) for row in rows if row["key"] != run.key and row["state"] != "erased"]

    return (others(run.view["ticket"]) if has_text(run.view["ticket"]) else []) or others(None)


def _set_side_by_side(one: Diagnosis, other: Diagnosis) -> dict[str | None, list[_Row]]:
    """Make a row for each field, by scenario. What differs comes before what is the same, and conclusions lead both."""
    left, right = read_fields(one), read_fields(other)
    groups: dict[str | None, list[_Row]] = {None: []}
    for field in sorted(left | right, key=lambda field: -SECTIONS.index(field.section)):
        in_left, in_right = left.get(field, []), right.get(field, [])
        row = _Row(field.name, (_make_cell(in_left, in_right), _make_cell(in_right, in_left)))
        groups.setdefault(field.scenario, []).append(row)
    for rows in groups.values():
        rows.sort(key=lambda row: not row.differs)
    return dict(sorted(groups.items(), key=lambda group: not group[1][0].differs))


def _make_cell(texts: list[str], opposite: list[str]) -> _Cell:
    shared = set(opposite)
    same = [text for text in texts if text in shared]
    own = [text for text in texts if text not in shared]
    return _Cell(own, same[:_SAME_SHOWN], hidden=len(same[_SAME_SHOWN:]))
