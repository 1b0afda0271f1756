"""A playbook: a TOML file that names an entity's signal, and what to look at when it leaves its level."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ...domain.contract.packet import EvidenceClass
from ...domain.errors import UserError
from ...domain.validation import parse_toml, validated
from ...domain.values import Text
from .telemetry import expand
from .templates import names_its_target

SHIPPED = Path(__file__).parent / "shipped"
SERVICES = "$services"
"""In place of a selector: the services of every family of request metrics."""
NEAR_CAPACITY = 0.9


def _check_template(template: str) -> str:
    if not names_its_target(expand(template)):
        raise ValueError('every selector must name its target, as in up{instance=~"$instance"}')
    return template


Id = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,39}$")]
Template = Annotated[Text, AfterValidator(_check_template)]
Templates = Annotated[tuple[Template, ...], Field(min_length=1, max_length=3)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Gauge(_Table):
    """A series, and when it is abnormal. Of `queries`, the first that has data is used."""

    title: Text
    unit: str = ""
    evidence_class: EvidenceClass = "metric"
    queries: Templates
    """PromQL. The first that has data is used."""
    shape: Literal["rise", "drop", "ramp", "limit", "end"] = "rise"
    """`rise` and `drop` leave the level by more than the noise. `ramp` is a rise that began where it first left its
    level. `limit` is over `threshold` (0.9) of `capacity`. `end` is a drop in which an ended series counts as 0.
    """
    min_change: float = Field(default=0, gt=0)
    """The smallest change that counts."""
    min_ratio: float = Field(default=0.1, ge=0)
    """The smallest change that counts, as a share of the level."""
    threshold: float | None = None
    """Past this it is abnormal, whatever its history."""
    capacity: Template | None = None
    """A query for the limit. At 90% of it, a person is asked to evaluate a scale-out."""

    @model_validator(mode="after")
    def _says_what_is_abnormal(self) -> Self:
        if self.shape == "limit" and not self.capacity:
            raise ValueError('the shape "limit" needs a capacity')
        if self.shape != "limit" and not self.min_change and self.threshold is None:
            raise ValueError("give min_change, or a threshold")
        return self

    @property
    def falls(self) -> bool:
        return self.shape in ("drop", "end")


class Signal(Gauge):
    """The symptom."""

    id: Id
    harmless_below: float | None = None
    """A signal that stays under this all through the window is ruled out."""
    maximum: float | None = None
    """A value past this is out of range, and casts doubt on the metric."""
    zero_may_be_missing: bool = False
    """Whether a signal that is 0 all through the window is a gap."""


class Sign(Gauge):
    """One of the series in which a condition shows."""

    required: bool = False
    """Whether it must be abnormal too."""


class Advice(_Table):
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
    is taken.

    The shipped checks are tied to a workload in these ways:

    - `oom-kill`, `crash-loop`, `throttling`, `bad-config`, `no-replicas`: its pods, which are named after it.
    - `neighbour`: the nodes of its pods.
    - `pool`, `no-consumers`, `message-surge`: its own name as `application`, `job` or `consumergroup`.
    - `database-cpu`, `database-disk`: PostgreSQL sessions whose user or application has its name.
    - `cache-eviction`, `cache-misses`, `certificate`: a name that holds its own, as `search-redis` does. One that
      only shares its namespace is suspected, unless it is named after another workload.
    """

    id: Id
    says: Text
    boundary: Text
    component: Text
    label: Text
    lead_minutes: int = Field(default=10, ge=1, le=60)
    signs: tuple[Sign, ...] = Field(min_length=1, max_length=4)


class Itself(Advice):
    """What is said of the instance when nothing else explains its signal."""

    says: Text
    boundary: Text
    needs: Text


class _Cause(Advice):
    id: Id
    question: Text
    stop_condition: Text


class Breakdown(_Cause):
    """The signal's parts, in its own unit: one series for each value of `label`.

    Splits the signal by a label, and computes each part's share of the rise. It confirms if its `evidence_class`
    differs from the signal's, or one of its `signs` is abnormal; otherwise `needs` is the missing signal.
    """

    method: Literal["breakdown"]
    part: Text
    label: Text
    queries: Templates
    evidence_class: EvidenceClass = "metric"
    boundary: Text
    needs: Text = "A second, independent kind of evidence for the same rise."
    signs: tuple[Sign, ...] = Field(default=(), max_length=3)


class TopSqlCause(_Cause):
    """Splits the signal by SQL digest.

    TopSQL's "others" row is never a workload.
    """

    method: Literal["top_sql"]


class _CallGraph(_Cause):
    edges: Template
    caller_label: Text = "client"
    callee_label: Text = "server"


class Dependencies(_CallGraph):
    """Follows observed calls, up to 8 hops and 200 services.

    It weighs each rise by its traffic, and descends from the heaviest while something below carries half of it. From
    four samples on, it clears a dependency whose rise began over two minutes from the symptom's, or is far more than
    its caller shows. A rival rise, or a quiet link, leaves it suspected.
    """

    method: Literal["dependencies"]
    calls: Template


class Callers(_CallGraph):
    """Follows lost traffic upstream, up to 6 hops."""

    method: Literal["callers"]


class Commits(_Cause):
    """Groups the 100 slowest COMMIT records by their `Prev_stmt`, and compares their time with the added commit time.

    It confirms only with a link key, the write size and a dominant phase.
    """

    method: Literal["commits"]
    calls: Template


Cause = Breakdown | TopSqlCause | Dependencies | Callers | Commits


class Listing(_Table):
    """A selector that lists instances."""

    selector: Text
    label: Text = "instance"
    aliases: tuple[Text, ...] = ()
    """Other labels by which a report may name the instance."""
    namespaced: bool = True


@cache
def _read_shipped_checks() -> dict[str, dict[str, Any]]:
    files = sorted((SHIPPED / "checks").glob("*.toml"))
    return {file.stem: {"id": file.stem, **parse_toml(file.read_bytes(), str(file))} for file in files}


def _find_shipped_check(check: Any) -> Any:
    if not isinstance(check, str):
        return check
    if check not in _read_shipped_checks():
        raise ValueError(f"there is no check {check}; there are {', '.join(_read_shipped_checks())}")
    return _read_shipped_checks()[check]


class Playbook(_Table):
    name: Id
    component: Text
    """The kind of thing that it examines."""
    alerts: tuple[Text, ...] = ()
    """The names of the alerts that it is for."""
    words: tuple[Text, ...] = Field(min_length=1)
    """Beginnings of words, in any case, that route a report to it."""
    vague_words: tuple[Text, ...] = ()
    """These count only in an alert's name, or in a ticket that names an instance."""
    general: bool = True
    """Whether it is worth a look when a report names its instance, but has none of its words."""
    instances: Text | tuple[Listing, ...]
    """A selector that lists what exists, or several."""
    instance_label: Text = "instance"
    """The label that names an instance in results. With `workload`, queries give a series for each `pod`, and the
    highest stands for its workload.
    """
    alert_labels: tuple[Text, ...] = ("instance",)
    """The alert's labels that may name the instance."""
    narrow_by: tuple[Text, ...] = ()
    """The alert's labels that narrow the signal, such as `mountpoint`."""
    workload_named_alike: bool = False
    """Whether the workload that runs an instance may only share a word with its name."""
    step_seconds: int = Field(default=60, ge=15, le=900)
    rate_seconds: int = Field(default=120, ge=1)
    baseline_hours: float = Field(default=3, gt=0, le=160)
    """How much is read before the window. With too little history, the window's first minutes stand in."""
    signal: Signal
    causes: tuple[Annotated[Cause, Field(discriminator="method")], ...] = Field(default=(), max_length=4)
    """Each takes a round, until one settles it."""
    checks: tuple[Annotated[Check, BeforeValidator(_find_shipped_check)], ...] = Field(default=(), max_length=12)
    """Names of shipped checks, or tables of your own."""
    itself: Itself | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ids = [self.signal.id, *(cause.id for cause in self.causes), *(check.id for check in self.checks)]
        if len(set(ids)) < len(ids):
            raise ValueError("give the signal, each cause and each check its own id")
        if self.component not in ("tidb", "tikv") and any(cause.method == "top_sql" for cause in self.causes):
            raise ValueError('the method top_sql needs component = "tidb" or "tikv"')
        if self.checks and not (self.itself or any(isinstance(cause, _CallGraph) for cause in self.causes)):
            raise ValueError("checks need a table [itself], which says what is left when none of them fits")
        return self

    @property
    def operations(self) -> set[str]:
        return {"metric_range", *map(operation_of, self.causes)}

    @property
    def is_by_workload(self) -> bool:
        """Whether its series are those of pods, and its instances their workloads."""
        return self.instance_label == "workload"


def operation_of(cause: Cause) -> str:
    return {"top_sql": "top_sql", "commits": "slow_query"}.get(cause.method, "metric_range")


def load_playbooks(paths: Iterable[Path] = ()) -> list[Playbook]:
    """Load the shipped playbooks and those of the given files and folders. A later one replaces its namesake."""
    files = [file for path in paths for file in (sorted(path.glob("*.toml")) if path.is_dir() else [path])]
    return list({playbook.name: playbook for playbook in (*_load_shipped(), *map(_load, files))}.values())


@cache
def _load_shipped() -> tuple[Playbook, ...]:
    return tuple(map(_load, sorted(SHIPPED.glob("*.toml"))))


def _load(file: Path) -> Playbook:
    try:
        return validated(Playbook, parse_toml(file.read_bytes(), str(file)), str(file))
    except OSError as error:
        raise UserError(f"The playbook {file} cannot be read: {error.strerror}. Correct its path.") from None
