"""A playbook: a TOML file that names an entity's signals, and the causes to look for when one of them rises."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ...domain.contract.packet import EvidenceClass
from ...domain.errors import UserError
from ...domain.validation import parse_toml, validated
from ...domain.values import Text
from ...providers import promql

SHIPPED = Path(__file__).parent / "shipped"


def _names_its_target(query: str) -> str:
    selectors = promql.selectors(query.replace("$rate", "1m"))
    if not selectors or not all("$instance" in one.text or "$host" in one.text for one in selectors):
        raise ValueError('every selector must name its target, as in up{instance=~"$instance"}')
    return query


Id = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,39}$")]
Template = Annotated[Text, AfterValidator(_names_its_target)]
Templates = Annotated[tuple[Template, ...], Field(min_length=1, max_length=3)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Signal(_Table):
    """The symptom, where higher is worse. Of `queries`, the first that has data is used."""

    id: Id
    title: Text
    unit: Text
    evidence_class: EvidenceClass = "metric"
    queries: Templates
    min_change: float = Field(gt=0)
    min_ratio: float = Field(default=0.1, ge=0)
    harmless_below: float | None = None
    maximum: float | None = None
    zero_may_be_missing: bool = False
    capacity: Template | None = None


class _Cause(_Table):
    id: Id
    question: Text
    stop_condition: Text
    alternative: Text
    mitigation: Text | None = None
    owner: Text = "the service's on-call engineer"
    durable_fix: Text | None = None


class Breakdown(_Cause):
    """The signal's parts, in its own unit: one series for each value of `label`."""

    method: Literal["breakdown"]
    part: Text
    label: Text
    queries: Templates
    evidence_class: EvidenceClass = "metric"
    boundary: Text
    needs: Text = "A second, independent kind of evidence for the same rise."


class TopSqlCause(_Cause):
    method: Literal["top_sql"]


class Dependencies(_Cause):
    method: Literal["dependencies"]
    edges: Template
    caller_label: Text
    callee_label: Text
    calls: Template


class Commits(_Cause):
    method: Literal["commits"]
    calls: Template


Cause = Breakdown | TopSqlCause | Dependencies | Commits


class Playbook(_Table):
    name: Id
    component: Text
    words: tuple[Text, ...] = Field(min_length=1)
    instances: Text
    instance_label: Text = "instance"
    alert_labels: tuple[Text, ...] = ("instance",)
    step_seconds: int = Field(default=60, ge=15, le=900)
    rate_seconds: int = Field(default=120, ge=1)
    baseline_hours: float = Field(default=3, gt=0, le=160)
    signal: Signal
    causes: tuple[Annotated[Cause, Field(discriminator="method")], ...] = Field(min_length=1, max_length=4)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ids = [self.signal.id, *(cause.id for cause in self.causes)]
        if len(set(ids)) < len(ids):
            raise ValueError("give the signal and each cause its own id")
        if self.component not in ("tidb", "tikv") and any(cause.method == "top_sql" for cause in self.causes):
            raise ValueError('the method top_sql needs component = "tidb" or "tikv"')
        return self

    @property
    def operations(self) -> set[str]:
        return {"metric_range", *map(operation_of, self.causes)}


def operation_of(cause: Cause) -> str:
    return {"top_sql": "top_sql", "commits": "slow_query"}.get(cause.method, "metric_range")


def load_playbooks(paths: Iterable[Path] = ()) -> list[Playbook]:
    """The shipped playbooks and those of the given files and folders. A later one replaces its namesake."""
    files = [file for path in (SHIPPED, *paths) for file in (sorted(path.glob("*.toml")) if path.is_dir() else [path])]
    return list({playbook.name: playbook for playbook in map(_load, files)}.values())


def _load(file: Path) -> Playbook:
    try:
        return validated(Playbook, parse_toml(file.read_bytes(), str(file)), str(file))
    except OSError as error:
        raise UserError(f"The playbook {file} cannot be read: {error.strerror}. Correct its path.") from None
