"""All that the reader worked out for one step. It is stored in the step's event, and the rules judge only this."""

from pydantic import Field

from ..reading.findings import Finding, Reading, SeriesFacts


class DependencyReading(Finding):
    ends_together: bool = False
    """A row or a request of its refs names both ends."""
    calls_per_request: float | None = None


class IdentityReading(Finding):
    digest_found: bool = False
    link_key_found: bool = False
    digest_series: dict[str, SeriesFacts] = Field(default_factory=dict)
    """What the digest's own series does in the interval of each CPU observation, by the observation's path."""


class StepReading(Finding):
    passages: dict[str, Reading] = Field(default_factory=dict)
    """By the path of the text."""
    dependencies: tuple[DependencyReading, ...] = ()
    identity: IdentityReading | None = None
