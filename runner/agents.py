"""The one interface of the agents, whether a playbook or a model drives them.

An agent knows only the arguments that it is given here, and all of them are masked. It writes drafts: the fields of a
step, as JSON in the contract's camelCase. The runner adds what it owns (`type`, `run`, `scenario`, `id`, `at` and the
fields named below), overwriting the agent's, and the ledger judges the step. A rejected draft goes to `repair`.

The runner interrupts an agent by cancelling its coroutine, so an agent must await, never block. After an interruption,
or an `AgentError`, the only call that may still come is the Evidence Agent's `handoff`.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NotRequired, Protocol, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..domain.contract.verdict import Violation
from ..domain.run.records import (
    AlertRecord,
    BoundedFailure,
    Cited,
    DiscoveredAlertRecord,
    ErrorRecord,
    HandoffRecord,
    PacketRecord,
    ReconciliationRecord,
    RouteRecord,
    Status,
)
from ..domain.values import Json
from ..providers.base import Series, TaggedRequest
from ..providers.report_models import ReportBody

Body = TypeVar("Body", bound=ReportBody)


class AgentError(Exception):
    """The agent could not answer. The message is recorded."""


class Producer(TypedDict, total=False):
    name: str
    model: str
    promptHash: str
    threadId: str


class Usage(TypedDict, total=False):
    inputTokens: int
    outputTokens: int
    costUsd: float
    durationMs: float


@dataclass(frozen=True)
class Draft:
    """A step that nobody has judged yet, so its `body` may have any shape. The rest goes on the step as it is."""

    body: Json
    producer: Producer = field(default_factory=Producer)
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Incident:
    """What was reported. `now` is the cutoff or, with none, the run's start: nothing later may be asked for."""

    now: datetime
    ticket: str | None = None
    context: str | None = None
    alert: AlertRecord | None = None
    since: datetime | None = None  # when the alert began to fire, if that is known
    gaps: tuple[str, ...] = ()  # what is missing from the ticket's text


class FoundAlert(DiscoveredAlertRecord):
    """An alert that a provider listed. A recorded rerun has only what the `discovery` step kept."""

    labels: NotRequired[dict[str, str]]
    provider: NotRequired[str]


class ClosedScenario(TypedDict):
    scenario: str
    route: RouteRecord
    status: Status
    humanRequired: bool
    decision: PacketRecord | None
    """Its last accepted packet, or None after a reserve."""
    observations: list[Cited]
    boundedFailures: list[BoundedFailure]


class ListLabels(Protocol):
    async def __call__(self, provider: str, request: Series, needed: Sequence[str] = ()) -> list[dict[str, str]]:
        """List a provider's label sets, or none if it cannot say. Of very many, only the `needed` labels are kept."""
        ...


@dataclass(frozen=True)
class Survey:
    """What the Router chooses from. It sees names and alerts, never samples."""

    providers: Mapping[str, frozenset[str]]  # the operations of each, by name
    targets: Sequence[FoundAlert]  # auto-discovery: the firing alerts to route
    firing: Sequence[FoundAlert]  # every other firing alert; never a target beside a payload
    earlier_routes: Sequence[RouteRecord]  # in a rerun, the routes of the original
    labels: ListLabels
    expressions: Callable[[str, str], Awaitable[list[str]]]  # of a provider's rules with this name
    tools: Mapping[str, Sequence[str]]  # the tools of each provider that has some


class Query(BaseModel):
    """One planned request. Its report becomes `scenarios/<scenario>/compact/<id>.json`."""

    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_camel, populate_by_name=True)

    id: str = Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")
    request: TaggedRequest
    provider: str | None = Field(default=None, description="One that the route names. By default, its `provider`.")
    dependency_label: str | None = Field(
        default=None, description="For a query of dependencies: the result's labels that name them, comma-separated."
    )


@dataclass(frozen=True)
class Plan:
    """A batch of queries. With `more`, the agent is asked again in the same round, once it has the results."""

    queries: Sequence[Query]
    more: bool = False
    usage: Usage = field(default_factory=Usage)  # added to that of the round's handoff


@dataclass(frozen=True)
class Result:
    """What the executor made of a query. `status` is the contract's coverage status, and final."""

    query_id: str
    operation: str
    status: str
    ref: str | None = None
    report: Json | None = None  # as recorded; `read` gives its model
    error: ErrorRecord | None = None  # beside a report, it says why that is partial

    def read(self, model: type[Body]) -> Body | None:
        """Read the report as this model. Returns None if there is no such report."""
        return model.read(self.report)


@dataclass(frozen=True)
class Objective:
    round: int
    question: str
    stop_condition: str
    more_providers: Mapping[str, frozenset[str]]  # the operations of the route's further providers, by name


def list_providers(route: RouteRecord) -> list[str]:
    """List the providers that a route names, its own first."""
    more = (route.get("meta") or {}).get("moreProviders")
    names = [name for name in more if isinstance(name, str)] if isinstance(more, list) else []
    return list(dict.fromkeys([route["provider"], *names]))


class Author(Protocol):
    async def repair(self, draft: Draft, violations: Sequence[Violation]) -> Draft:
        """Write a rejected draft again."""
        ...


class Router(Author, Protocol):
    async def route(self, incident: Incident, survey: Survey) -> Sequence[Draft]:
        """`route` steps: role, entity, timeWindow, provider, tier?, alert?. The runner owns deadline and attempt.

        `meta.moreProviders` may name further providers that the scenario's queries can choose.
        """
        ...

    async def reconcile(self, scenarios: Sequence[ClosedScenario]) -> Draft:
        """The `reconciliation`."""
        ...


class DiagnosticAgent(Author, Protocol):
    """One for each scenario, kept through its rounds. It is offline: it sees handoffs, never a provider or a report."""

    async def ask(self) -> Draft:
        """The `question`."""
        ...

    async def decide(self, handoff: HandoffRecord, rounds_left: int) -> Draft:
        """The `packet`, given the round's accepted handoff."""
        ...


class EvidenceAgent(Author, Protocol):
    """One for each scenario. It is never shown a packet, or the schema of one."""

    async def plan(self, objective: Objective, results: Sequence[Result]) -> Plan:
        """The next batch. `results` are those of this round so far; in round 1 they begin with the attachments.

        Every selector of a metric query must name the route's instance, if it has one, or a dependency that a query
        with `dependency_label` has shown. A query that ends in a comparison (`x > 0`) can prove absence.
        """
        ...

    async def handoff(self, objective: Objective, results: Sequence[Result]) -> Draft:
        """The `handoff`: lifecycle, summary, facts, gaps, meta?. At the evidence deadline it is asked for once, with
        the results so far. The runner owns round, attempt, timeWindow, queryCoverage, acquisitionErrors, artifactRefs.
        """
        ...


class ResponseAgent(Author, Protocol):
    async def respond(
        self, reconciliation: ReconciliationRecord, scenarios: Sequence[ClosedScenario], related: Sequence[str]
    ) -> Draft:
        """The `response`, in wording only. `scenarios` are those of `Router.reconcile`, with their statuses revised.
        `related` names other firing alerts, which may appear only in `relatedRisks`."""
        ...


class Agents(Protocol):
    """Makes fresh agents. `route` is the scenario's accepted `route` step. Runs on several threads may share it."""

    def router(self) -> Router: ...

    def diagnostic(self, incident: Incident, route: RouteRecord) -> DiagnosticAgent: ...

    def evidence(self, route: RouteRecord, operations: frozenset[str]) -> EvidenceAgent: ...

    def responder(self, incident: Incident) -> ResponseAgent: ...
