"""The shapes of replies, for the OpenAPI document. Routes write their JSON directly; a test holds it to these."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ..domain.values import Json


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="allow", defer_build=True)


class Problem(Reply):
    type: str
    title: str
    status: int
    code: str
    detail: str


class Violation(Reply):
    code: str
    path: str
    message: str


class Verdict(Reply):
    verdict: Literal["accepted", "rejected", "unrecorded"]
    duplicate: bool
    waived: list[str]
    violations: list[Violation]
    rules_version: int | None = None
    specifics: list[Json] | None = None
    error: Problem | None = None


class Verdicts(Reply):
    verdicts: list[Verdict]


class Gate(Reply):
    gate: str
    reason: str


class Cited(Reply):
    statement: str
    refs: list[str]


class BoundedFailure(Reply):
    kind: Literal["acquisition_error", "coverage", "gap", "gate", "limit"]
    code: str
    round: int
    detail: str


class Scenario(Reply):
    scenario: str
    state: Literal["open", "closed"]
    execution: Literal["running", "complete", "partial", "failed"]
    round: int
    status: str | None
    revised_status: str | None
    attribution: str | None
    gates: list[Gate]
    observations: list[Cited]
    counter_evidence: list[Cited]
    artifact_refs: list[str]
    bounded_failures: list[BoundedFailure]
    human_required: bool
    waived: list[str]
    closed_by: Literal["packet", "reserve"] | None
    readback: Literal["matches", "superseded", "differs"] | None
    route: Json
    questions: list[Json]
    coverage: list[Json]
    handoffs: list[Json]
    decision: Json | None
    human_handoff: Json | None


class RunBrief(Reply):
    run: str
    ticket: str | None
    mode: Literal["payload", "ticket", "auto_discovery"] | None
    purpose: str | None
    build: str | None
    state: Literal["unstarted", "open", "finished", "erased"]
    outcome: str | None
    human_required: bool
    started_at: str | None
    steps: int
    waived: list[str]


class Run(RunBrief):
    rules: int | None
    scenarios: list[Scenario]
    answer: Json | None
    bounded_failures: list[BoundedFailure]
    reconciliation: Json | None
    response: Json | None
    reviews: list[Json]
    rejections: list[Json]
    policy: Json | None
    hold: str | None
    erased: Json | None


class Tombstone(Run):
    reruns: list[str]
    """They held a copy of the ticket's text, and were erased with it."""


class RunToErase(Reply):
    key: str
    run: str
    held: bool


class Erasure(Reply):
    runs: list[RunToErase]


class Runs(Reply):
    runs: list[RunBrief]
    next: str | None


class Inventory(Reply):
    bounded_failures: list[BoundedFailure]


class Artifact(Reply):
    ref: str
    known: bool
    query_ids: list[str]
    reports: list[Any]


class Artifacts(Reply):
    artifacts: list[Artifact]


class TimelineStep(Verdict):
    step: int
    position: int
    type: str
    scenario: str | None
    at: str | None
    recorded_at: str
    sender: str
    arrival: str
    summary: str


class Timeline(Reply):
    steps: list[TimelineStep]


class Replayed(Reply):
    run: str
    identical: bool
    first_divergence: int | None
    changes: list[Json]
    read_again: list[int]
    after: Run


class Difference(Reply):
    a: str
    b: str
    identical: bool
    changes: list[Json]


class Event(Reply):
    position: int
    topic: str
    subject: str
    number: int
    stream: str
    version: int
    recorded_at: str
    sender: str
    arrival: str
    body: Json | None


class Events(Reply):
    events: list[Event]
    cursor: str | None
    next: int
    size: int


class Failures(Reply):
    failures: list[Json]
    next: str | None


class Rows(Reply):
    rows: list[Json]
    next: str | None


class Seal(Reply):
    origin: str
    size: int
    root: str
    note: str


class Key(Reply):
    key: str
    retired: list[str]


class Inclusion(Reply):
    position: int
    index: int
    size: int
    header: str
    leaf_hash: str
    proof: list[str]


class Consistency(Reply):
    first: int
    second: int
    proof: list[str]


class TokenInfo(Reply):
    id: str
    role: str
    name: str | None
    created: str
    expires: str | None
    revoked: str | None


class NewToken(TokenInfo):
    token: str


class TokenList(Reply):
    tokens: list[TokenInfo]


class Scope(Reply):
    role: str
    run: str
    scenario: str
    route: Json
    round: int
    question: Json | None
    schemas: Json
    handoffs: list[Json] | None = None


class Fix(Reply):
    id: str
    owner: str
    problem: str
    status: Literal["candidate", "optimized_unverified", "verified", "regressed"]
    source_runs: list[str]
    expectations: list[Json]
    jira: Json
    next_action: str


class Fixes(Reply):
    fixes: list[Fix]


class Health(Reply):
    status: Literal["ok"]


def also(media_type: str) -> dict[int | str, Json]:
    """Describes a reply that is text of this type."""
    return {200: {"content": {media_type: {"schema": {"type": "string"}}}}}
