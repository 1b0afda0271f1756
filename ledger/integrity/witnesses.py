"""How each witness stands, as the API and the console show it."""

from typing import Literal

from typing_extensions import TypedDict

from ...store.database.base import Database
from ...store.tables.stamps import WitnessStatus, find_latest, read_statuses


class WitnessView(TypedDict):
    name: str
    kind: str
    state: Literal["stamped", "failing", "refused"]
    askedAt: str
    problem: str | None
    refusedAt: str | None
    """Since when it has refused the log as a fork."""
    size: int | None
    """How many events its latest stamp covers."""
    stampedAt: str | None


def list_witness_views(database: Database) -> list[WitnessView]:
    """Lists every witness that was ever asked, so a refusal stays in sight after its witness is removed."""
    return [_view_witness(database, status) for status in read_statuses(database).values()]


def _view_witness(database: Database, status: WitnessStatus) -> WitnessView:
    latest = find_latest(database, status.name)
    return WitnessView(
        name=status.name,
        kind=status.kind,
        state=_name_state(status),
        askedAt=status.asked_at,
        problem=status.problem and f"It {status.problem}.",
        refusedAt=status.refused_at,
        size=latest.size if latest else None,
        stampedAt=latest.at if latest else None,
    )


def _name_state(status: WitnessStatus) -> Literal["refused", "failing", "stamped"]:
    if status.refused_at:
        return "refused"
    return "failing" if status.problem else "stamped"
