"""The fixed table of topics. A stored topic names its event's version, and never a module to import."""

from ...domain import custody, delivery, fixes, tokens
from ...domain.run import events
from ...domain.run.events import Event

_VERSION_1: tuple[type[Event], ...] = (
    events.RunStarted,
    events.AlertsDiscovered,
    events.RunReconciled,
    events.ResponseGiven,
    events.RunAborted,
    events.RunReviewed,
    events.RouteFrozen,
    events.QuestionAsked,
    events.QueryRecorded,
    events.AcquisitionFailed,
    events.HandoffMaterialized,
    events.PacketValidated,
    events.ReserveReached,
    events.CheckpointReadBack,
    events.StepRejected,
    events.ScenarioAborted,
    events.CheckpointWritten,
    events.HoldPlaced,
    events.HoldReleased,
    events.RunBundled,
    events.RunErased,
    custody.StepsExported,
    custody.KeyRotated,
    custody.RestoreAccepted,
    tokens.TokenCreated,
    tokens.TokenRevoked,
    fixes.FixProposed,
    fixes.FixDeployed,
    fixes.FixRerunErased,
    *delivery.DELIVERY_EVENTS,
)

EVENTS: dict[str, type[Event]] = {f"{event.__name__}.v1": event for event in _VERSION_1}
TOPICS: dict[type[Event], str] = {event: topic for topic, event in EVENTS.items()}
RUN_ERASED = TOPICS[events.RunErased]
