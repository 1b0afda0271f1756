"""A playbook's top level: which reports it is for, its signal, and what to look at when that leaves its level."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ....domain.values import Text
from .causes import CallGraphCause, Cause, operation_of
from .checks import Check, Itself, find_shipped_check
from .gauges import Id, Signal, Table

SERVICES = "$services"
"""In place of a selector: the services of every family of request metrics."""


class Listing(Table):
    """A selector that lists instances."""

    selector: Text
    label: Text = "instance"
    aliases: tuple[Text, ...] = ()
    """Other labels by which a report may name the instance."""
    namespaced: bool = True


class Playbook(Table):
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
    """Whether an instance's workload may have another name. It is then the only one that stopped at the onset, or else
    the one that shares most words with the instance. What is found in such a workload is never more than suspected.
    """
    step_seconds: int = Field(default=60, ge=15, le=900)
    rate_seconds: int = Field(default=120, ge=1)
    baseline_hours: float = Field(default=3, gt=0, le=160)
    """How much is read before the window. With too little history, the window's first minutes stand in."""
    signal: Signal
    causes: tuple[Annotated[Cause, Field(discriminator="method")], ...] = Field(default=(), max_length=4)
    """Each takes a round, until one settles it."""
    checks: tuple[Annotated[Check, BeforeValidator(find_shipped_check)], ...] = Field(default=(), max_length=16)
    """Names of shipped checks, or tables of your own."""
    itself: Itself | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ids = [self.signal.id, *(cause.id for cause in self.causes), *(check.id for check in self.checks)]
        if len(set(ids)) < len(ids):
            raise ValueError("give the signal, each cause and each check its own id")
        if self.component not in ("tidb", "tikv") and any(cause.method == "top_sql" for cause in self.causes):
            raise ValueError('the method top_sql needs component = "tidb" or "tikv"')
        if self.checks and not (self.itself or any(isinstance(cause, CallGraphCause) for cause in self.causes)):
            raise ValueError("checks need a table [itself], which says what is left when none of them fits")
        return self

    @property
    def operations(self) -> set[str]:
        return {"metric_range", *map(operation_of, self.causes)}

    @property
    def is_by_workload(self) -> bool:
        """Whether its series are those of pods, and its instances their workloads."""
        return self.instance_label == "workload"

    @property
    def is_of_servers(self) -> bool:
        """Whether its instances are scrape targets: hosts, or single servers."""
        return self.instance_label == "instance"
