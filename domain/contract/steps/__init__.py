"""The shape of each step.

A step is one JSON object. A transcript is a file of steps: UTF-8 JSON Lines, or one JSON array of up to 256 MiB.

`null` counts as absent in an optional field, and required text must not be blank. Values from a fixed list ignore
case and surrounding space. A time is RFC 3339 with an offset. Unknown fields are refused, so put your own data in
`meta`.
"""

from collections.abc import Mapping

from ...values import Json
from .base import Producer, Step, Usage
from .conversation import Answer, Prompt, ToolCall, Turn
from .run import (
    Abort,
    Alert,
    AlertRef,
    DiscoveredAlert,
    Discovery,
    Finding,
    Outcome,
    Reconciliation,
    Response,
    Review,
    Revision,
    RunStep,
)
from .scenario import (
    AcquisitionError,
    Checkpoint,
    CoverageEntry,
    CoverageStatus,
    Fact,
    GateReason,
    Handoff,
    Packet,
    ProviderError,
    Query,
    Question,
    Reserve,
    Route,
    ScenarioStep,
)

__all__ = [
    "SCENARIO_STEPS",
    "STEPS",
    "Abort",
    "AcquisitionError",
    "Alert",
    "AlertRef",
    "Answer",
    "Checkpoint",
    "CoverageEntry",
    "CoverageStatus",
    "DiscoveredAlert",
    "Discovery",
    "Fact",
    "Finding",
    "GateReason",
    "Handoff",
    "Outcome",
    "Packet",
    "Producer",
    "Prompt",
    "ProviderError",
    "Query",
    "Question",
    "Reconciliation",
    "Reserve",
    "Response",
    "Review",
    "Revision",
    "Route",
    "RunStep",
    "ScenarioStep",
    "Step",
    "ToolCall",
    "Turn",
    "Usage",
    "step_schema",
]

STEPS: dict[str, type[Step]] = {
    "run": RunStep,
    "discovery": Discovery,
    "route": Route,
    "question": Question,
    "query": Query,
    "acquisition_error": AcquisitionError,
    "handoff": Handoff,
    "packet": Packet,
    "reserve": Reserve,
    "checkpoint": Checkpoint,
    "reconciliation": Reconciliation,
    "response": Response,
    "abort": Abort,
    "review": Review,
    "prompt": Prompt,
    "tool_call": ToolCall,
    "answer": Answer,
}
"""Under the newest ruleset."""
SCENARIO_STEPS = frozenset(name for name, shape in STEPS.items() if issubclass(shape, ScenarioStep))


def step_schema(name: str, shapes: Mapping[str, type[Step]] = STEPS) -> Json:
    """Gives the JSON Schema of one type of step."""
    schema = shapes[name].model_json_schema()
    schema["properties"]["type"] = {"type": "string", "const": name}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
