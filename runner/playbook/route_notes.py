"""What the playbook's Router tells the other agents, in a route's `meta`."""

from pydantic import AwareDatetime, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ...domain.values import Json


class RouteNotes(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True)

    playbook: str
    since: AwareDatetime | None = None
    unread_time: str | None = None
    """The ticket's words for its start, where they have no single reading."""
    guessed: bool | None = None
    """The report names the instance, but says nothing of this signal."""
    hinted: bool | None = None
    """The report gives only a part of the instance's name, or speaks of the whole site."""
    ambiguity: str | None = None
    """What the report would have to say, for the instance to be the one that it means."""
    telemetry: tuple[str, ...] = ()
    """The families of request metrics that the provider has."""
    matchers: tuple[str, ...] = ()
    """These keep every query within the report's cluster, and out of its instance's namesakes."""
    signal_matchers: tuple[str, ...] = ()
    """These narrow the signal alone, such as to one mount point."""
    workload: str | None = None
    """The instance's workload, where it has another name."""
    namespace: str | None = None
    workload_namespaces: tuple[str, ...] = ()
    """Where the instance's workload may run, if none has its name."""

    def as_meta(self) -> Json:
        """`related` brings the workload and the namespaces into the scenario's scope."""
        meta = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        related = [name for name in (self.workload, self.namespace, *self.workload_namespaces) if name]
        return {**meta, "related": related} if related else meta
