"""Routes that start diagnoses: on request, and from the webhooks of Alertmanager and Grafana."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import uuid4

import structlog
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, PlainSerializer
from typing_extensions import TypedDict

from ...domain.contract.intake import parse_json
from ...domain.contract.steps import Alert
from ...domain.errors import Conflict
from ...domain.times import TypedTime
from ...domain.tokens import Caller
from ...domain.validation import validated
from ...domain.values import CaseInsensitive, Json, Shape, Text, timestamp
from ...ledger.incidents import record_resolutions
from ...ledger.ledger import Ledger
from ...providers.alert_webhooks import read_delivery
from ...store.tables.queue import DiagnosisQueue
from ..access import Runner
from ..transport.problems import reply

logger = structlog.get_logger()

NO_PROVIDER = "This server has no provider to diagnose with. Add one to causelog.toml, and restart it."
_RequestTime = Annotated[TypedTime, PlainSerializer(timestamp)]


class Asked(Shape):
    """With no ticket, context or alert, the firing alerts are discovered."""

    run: Text = Field(default_factory=lambda: str(uuid4()), description="Give one to make resending safe.")
    ticket: str | None = None
    context: str | None = Field(default=None, description="The ticket's text.")
    alert: Alert | None = None
    since: _RequestTime | None = Field(default=None, description="When the trouble began.")
    cutoff: _RequestTime | None = None
    purpose: Annotated[Literal["live", "replay", "simulation"], CaseInsensitive] = "live"
    build: str | None = None
    environment: str | None = None


class Queued(TypedDict):
    """`queued` is false if this run was already waiting, or has started."""

    run: str
    queued: bool


class Delivered(TypedDict):
    runs: list[Queued]
    resolved: int
    unreadable: list[str]


@dataclass(frozen=True)
class Intake:
    """Turns requests and alerts into queued diagnoses."""

    ledger: Ledger
    check: Callable[[Json], None] | None
    """Raises if the runner would refuse a request. None if this server has no runner."""

    def ask(self, body: bytes, token: Caller) -> Queued:
        """Queue the diagnosis that a request's body asks for."""
        request = validated(Asked, parse_json(body), "The body").model_dump(by_alias=True, exclude_none=True)
        if self.check:
            self.check(request)
        return self._enqueue([request], token)[0]

    def deliver(self, body: bytes, token: Caller) -> Delivered:
        """Queue a diagnosis for each firing alert of a webhook's body, and record those that resolved."""
        payload = parse_json(body)
        firing, resolved, ends, unreadable = read_delivery(payload)
        requests = [{"run": one.run, "alert": one.alert, "since": timestamp(one.since)} for one in firing]
        runs = self._enqueue(requests, token)
        record_resolutions(self.ledger, ends, token.key)
        if unreadable or payload.get("truncatedAlerts"):  # senders do not show our reply to anyone
            logger.warning("alerts_missed", unreadable=len(unreadable), truncated=bool(payload.get("truncatedAlerts")))
        return {"runs": runs, "resolved": resolved, "unreadable": unreadable[:100]}

    def _enqueue(self, requests: list[Json], token: Caller) -> list[Queued]:
        if not requests:
            return []
        if not self.check:
            raise Conflict(NO_PROVIDER)
        is_urgent = self.ledger.policy.is_urgent
        urgent = {one["run"] for one in requests if is_urgent(one.get("alert", {}).get("severity"))}
        token_id = token.key.removeprefix("token:")  # with that prefix, it would be masked as a secret
        signed = [{**request, "requested_by": token_id} for request in requests]
        queued = DiagnosisQueue(self.ledger.database).enqueue(signed, urgent)
        return [{"run": one["run"], "queued": is_new} for one, is_new in zip(requests, queued, strict=True)]


def diagnosis_routes(intake: Intake) -> APIRouter:
    router = APIRouter(tags=["diagnoses"])
    known: dict[int | str, Any] = {200: {"model": Queued, "description": "This run is known already."}}
    asked = Asked.model_json_schema(ref_template="#/components/schemas/Step.{model}")
    del asked["$defs"]  # the steps' schemas hold them

    @router.post(
        "/v1/diagnoses", status_code=202, response_model=Queued, responses=known, openapi_extra=_describe_body(asked)
    )
    async def start_diagnosis(request: Request, token: Runner) -> Response:
        """Queues a diagnosis. Its run can be read once it has started."""
        answer = await run_in_threadpool(intake.ask, await request.body(), token)
        return reply(answer, 202 if answer["queued"] else 200)

    async def take_alerts(request: Request, token: Runner) -> Response:
        """Queues one diagnosis for each firing alert that has had none since it began, and records resolutions."""
        return reply(await run_in_threadpool(intake.deliver, await request.body(), token))

    alerts = _describe_body({"type": "object", "required": ["alerts"], "properties": {"alerts": {"type": "array"}}})
    for sender in ("alertmanager", "grafana"):
        add = router.post(
            f"/v1/webhooks/{sender}", name=f"{sender}_webhook", response_model=Delivered, openapi_extra=alerts
        )
        add(take_alerts)
    return router


def _describe_body(schema: Json) -> Json:
    """Describe a JSON body for OpenAPI. These routes read it themselves, after the token has passed."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
