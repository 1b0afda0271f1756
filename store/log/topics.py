"""The fixed table of topics. A stored topic names its event's version, and never a module to import."""

from ...domain import custody, delivery, fixes, tokens
from ...domain.run import events
from ...domain.run.events import Event

# Stores hold these names for good. A class can be renamed or moved, and its topic cannot.
EVENTS: dict[str, type[Event]] = {
    "RunStarted.v1": events.RunStarted,
    "AlertsDiscovered.v1": events.AlertsDiscovered,
    "PromptGiven.v1": events.PromptGiven,
    "ToolCalled.v1": events.ToolCalled,
    "AnswerGiven.v1": events.AnswerGiven,
    "RunReconciled.v1": events.RunReconciled,
    "ResponseGiven.v1": events.ResponseGiven,
    "RunAborted.v1": events.RunAborted,
    "RunReviewed.v1": events.RunReviewed,
    "RouteFrozen.v1": events.RouteFrozen,
    "QuestionAsked.v1": events.QuestionAsked,
    "QueryRecorded.v1": events.QueryRecorded,
    "AcquisitionFailed.v1": events.AcquisitionFailed,
    "HandoffMaterialized.v1": events.HandoffMaterialized,
    "PacketValidated.v1": events.PacketValidated,
    "ReserveReached.v1": events.ReserveReached,
    "CheckpointReadBack.v1": events.CheckpointReadBack,
    "StepRejected.v1": events.StepRejected,
    "ScenarioAborted.v1": events.ScenarioAborted,
    "CheckpointWritten.v1": events.CheckpointWritten,
    "HoldPlaced.v1": events.HoldPlaced,
    "HoldReleased.v1": events.HoldReleased,
    "TicketAttached.v1": events.TicketAttached,
    "AlertResolved.v1": events.AlertResolved,
    "RunBundled.v1": events.RunBundled,
    "RunErased.v1": events.RunErased,
    "StepsExported.v1": custody.StepsExported,
    "KeyRotated.v1": custody.KeyRotated,
    "RestoreAccepted.v1": custody.RestoreAccepted,
    "TokenCreated.v1": tokens.TokenCreated,
    "TokenRevoked.v1": tokens.TokenRevoked,
    "FixProposed.v1": fixes.FixProposed,
    "FixDeployed.v1": fixes.FixDeployed,
    "FixRerunErased.v1": fixes.FixRerunErased,
    "CommentDue.v1": delivery.CommentDue,
    "CommentIntended.v1": delivery.CommentIntended,
    "CommentCreateAttempted.v1": delivery.CommentCreateAttempted,
    "CommentCreated.v1": delivery.CommentCreated,
    "CommentWriteAttempted.v1": delivery.CommentWriteAttempted,
    "CommentWritten.v1": delivery.CommentWritten,
    "CommentClearAttempted.v1": delivery.CommentClearAttempted,
    "CommentCleared.v1": delivery.CommentCleared,
    "CommentAttemptRefused.v1": delivery.CommentAttemptRefused,
    "CommentVerified.v1": delivery.CommentVerified,
    "CommentNotNeeded.v1": delivery.CommentNotNeeded,
    "CommentFailed.v1": delivery.CommentFailed,
    "CommentExposed.v1": delivery.CommentExposed,
    "CommentRetracted.v1": delivery.CommentRetracted,
    "CommentEditKept.v1": delivery.CommentEditKept,
    "IssueLinked.v1": delivery.IssueLinked,
    "JiraWritesStopped.v1": delivery.JiraWritesStopped,
    "JiraWritesResumed.v1": delivery.JiraWritesResumed,
}
TOPICS: dict[type[Event], str] = {event: topic for topic, event in EVENTS.items()}
RUN_ERASED = TOPICS[events.RunErased]
RUN_BUNDLED = TOPICS[events.RunBundled]
