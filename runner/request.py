"""What starts a diagnosis, and the bounds that it runs under."""

from hashlib import sha256
from typing import Literal, Self
from uuid import uuid4

import charset_normalizer
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, SkipValidation, ValidationError

from ..domain.contract.masking import mask_text
from ..domain.contract.steps import RunStep
from ..domain.rules.scope import mode_of
from ..domain.run.records import Mode, RouteRecord
from ..domain.values import Json

MAX_ATTACHMENTS = 8
_EXCERPT_CHARACTERS = 16_000
# As Windows and its shells save text. With every code page to choose from, a short file would be misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "gb18030"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Attachment(_Frozen):
    """A supplied file: its provenance and, if it is text, its masked beginning."""

    name: str
    sha256: str
    size: int
    text: str = ""
    whole: bool = False

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
        text = mask_text(str(decoded or ""))
        excerpt, whole = text[:_EXCERPT_CHARACTERS], 0 < len(text) <= _EXCERPT_CHARACTERS
        return cls(name=name, sha256=sha256(data).hexdigest(), size=len(data), text=excerpt, whole=whole)


class DiagnosisRequest(_Frozen):
    run: str = Field(default_factory=lambda: str(uuid4()))
    ticket: str | None = None
    context: str | None = None
    gaps: tuple[str, ...] = ()  # what is missing from the ticket's text
    alert: Json | None = None
    since: AwareDatetime | None = None  # when the trouble began, if that is known
    cutoff: AwareDatetime | None = None
    purpose: Literal["live", "replay", "simulation"] = "live"
    rerun_of: str | None = None
    build: str | None = None
    environment: str | None = None
    requested_by: str | None = None
    attachments: tuple[Attachment, ...] = Field(default=(), max_length=MAX_ATTACHMENTS)
    earlier_routes: SkipValidation[tuple[RouteRecord, ...]] = ()  # in a rerun, those of the original

    @property
    def has_payload(self) -> bool:
        return self._mode == "payload"

    @property
    def discovers(self) -> bool:
        return self._mode == "auto_discovery"

    @property
    def _mode(self) -> Mode:
        start = {"type": "run", "run": "any", "ticket": self.ticket, "context": self.context, "alert": self.alert}
        try:
            return mode_of(RunStep.model_validate(start))
        except ValidationError:  # a malformed alert, which the ledger will refuse with its reason
            return "payload"


class Limits(_Frozen):
    """The `[runner]` table of causelog.toml."""

    deadline_seconds: float = Field(default=600, gt=0, le=86_400)
    """For each scenario."""
    query_seconds: float = Field(default=30, gt=0, le=3600)
    """For each attempt at a query."""
    retries: int = Field(default=2, ge=0, le=5)
    """How often a query is tried again after a transient error or a timeout."""
    repairs: int = Field(default=2, ge=0, le=5)
    """How often an agent may repair a rejected step."""
    max_scenarios: int = Field(default=4, ge=1, le=16)
    """For each run."""

    @property
    def finalization_seconds(self) -> float:
        """What the evidence deadline leaves for the handoff and the decision."""
        return min(60, self.deadline_seconds / 3)

    @property
    def glance_seconds(self) -> float:
        """For what a run can start without: instance names, and related alerts."""
        return min(self.query_seconds, self.deadline_seconds / 6)

    @property
    def handoff_seconds(self) -> float:
        return min(10, self.finalization_seconds / 2)
