"""The conditions that a playbook looks for in a suspect, and what it says of each."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from ....domain.validation import parse_toml
from ....domain.values import Text
from .gauges import Id, Sign, Table

SHIPPED = Path(__file__).parents[1] / "shipped"


class Advice(Table):
    """What a finding tells a person, besides what was found."""

    alternative: Text
    mitigation: Text | None = None
    owner: Text = "the service's on-call engineer"
    durable_fix: Text | None = None


class Check(Advice):
    """A condition of a workload, or of what it relies on. The first sign is its mechanism.

    An inspection reads the workload's replica count, limits, images and revisions from kube-state-metrics. A rollout
    or a cut is blamed if it came at most 15 minutes before the onset, or an hour before the condition that followed
    from it.

    A check is a condition with up to four `signs`. The first must have begun with the trouble, at most
    `lead_minutes` before it. A further sign, or a change, confirms it. The first of a playbook's `checks` that fits
    is taken. It stays suspected if it ended long before the trouble did, or if it lies outside the workload, and the
    workload was changed just before the onset.

    The shipped checks are tied to a workload in these ways:

    - `oom-kill`, `crash-loop`, `memory-limit`, `throttling`, `bad-config`, `no-replicas`: its pods, by their names.
    - `neighbour`: the nodes of its pods.
    - `pool`, `no-consumers`, `message-surge`: its own name as `application`, `job` or `consumergroup`.
    - `database-cpu`, `database-disk`, `held-wal`: PostgreSQL sessions whose user or application has its name.
    - `cache-eviction`, `cache-misses`, `certificate`: a name that holds its own, as `search-redis` does. One that
      only shares its namespace is suspected, unless it is named after another workload. The longest name counts.
    """

    id: Id
    says: Text
    boundary: Text
    component: Text
    label: Text
    lead_minutes: int = Field(default=10, ge=1, le=60)
    follows_changes: bool = True
    """Whether a change to the workload can bring it about."""
    signs: tuple[Sign, ...] = Field(min_length=1, max_length=4)


class Itself(Advice):
    """What is said of the instance when nothing else explains its signal."""

    says: Text
    boundary: Text
    needs: Text


@cache
def _read_shipped_checks() -> dict[str, dict[str, Any]]:
    files = sorted((SHIPPED / "checks").glob("*.toml"))
    return {file.stem: {"id": file.stem, **parse_toml(file.read_bytes(), str(file))} for file in files}


def find_shipped_check(check: Any) -> Any:
    """Give the table of the shipped check with this name. A user's own table stays as it is."""
    if not isinstance(check, str):
        return check
    if check not in _read_shipped_checks():
        raise ValueError(f"there is no check {check}; there are {', '.join(_read_shipped_checks())}")
    return _read_shipped_checks()[check]
