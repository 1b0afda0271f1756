"""Puts the server together: the API, its extensions and the workers."""

import gc
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from socket import socket
from typing import NamedTuple

import structlog
from fastapi import APIRouter

from ...api.app import create_app
from ...api.console.pages import oidc
from ...api.console.pages.sign_in import one_time_link
from ...api.console.site import routers
from ...api.routes.diagnoses import Intake, diagnosis_routes
from ...api.routes.jira import Webhook, jira_routes
from ...api.routes.traces import trace_routes
from ...api.services import Services
from ...api.transport.rates import RateLimits
from ...api.transport.server import checked_tls, listen, serve
from ...domain.errors import UserError
from ...domain.validation import validated
from ...domain.values import Json
from ...ledger.ledger import Ledger
from ...ledger.spans import SpanIntake
from ...ledger.tokens import Tokens
from ...providers.jira.site import SECRET_VARIABLE
from ...runner.equipment import LedgerRecorder
from ...runner.journal import RUNNER
from ...runner.request import DiagnosisRequest
from ...store.log.format import Unreadable
from ...store.tables.leases import list_following
from ...workers.follower import FollowerOff
from ...workers.host import Worker, running
from ...workers.indexer import Indexer
from ...workers.jira.journal import WRITER
from ...workers.jira.writer import JiraWriter
from ...workers.queue import QueueSettings, QueueWorker
from ...workers.retention import RetentionWorker
from ...workers.sealer import SealWorker
from ...workers.sweeper import Sweeper, SweeperSettings
from ...workers.traces import TraceSettings, TraceWorker
from ..render.terminal import heading, say
from .jira import add_ticket_text, check_ticket, connect, site_of
from .logs import log_as_json
from .outside import build_destinations, build_witnesses
from .people import build_identity_provider
from .replicas import run_replicas
from .runner import build_equipment
from .settings import Settings, load_settings
from .store import make_sealer, open_ledger

_DEMO_TOKEN_SECONDS = 86400


class Serving(NamedTuple):
    settings: Settings
    services: Services
    url: str
    demo_token: str | None
    """With `serve --demo`: the secret of an admin token for the demo's store."""


class Extension(NamedTuple):
    routers: Sequence[APIRouter] = ()
    workers: Sequence[Worker] = ()
    notices: Sequence[str] = ()
    """Lines to print once the server listens."""


def run_server(db: str | None, policy: str | None, host: str, port: int, demo: bool, processes: int = 1) -> None:
    settings = load_settings()
    tls = checked_tls(settings.tls_cert, settings.tls_key)
    with listen(host, port) as listener:
        if demo:
            from ..demo.story import run_demo

            db = run_demo(settings)
        url = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if processes == 1:
            _serve_on(listener, url, db, policy, demo)
            return
        with open_ledger(db, policy, settings, create=True) as ledger:  # so that a mistake is reported once
            _check_key(settings, _build_services(settings, ledger))
        run_replicas(partial(_serve_on, listener, url, db, policy, False), processes)


def _serve_on(
    listener: socket, url: str, db: str | None, policy: str | None, demo: bool, process: int | None = None
) -> None:
    """Runs one replica. `process` is its number, where several share the listener."""
    settings = load_settings()
    log_as_json()
    with open_ledger(db, policy, settings, create=True) as ledger:
        services = _build_services(settings, ledger, demo_store=db if demo else None)
        _check_key(settings, services)
        token = services.tokens.create("admin", "demo", _DEMO_TOKEN_SECONDS)[0] if demo else None
        serving = Serving(settings, services, services.public_url or url, token)
        parts = extensions(serving)
        app = create_app(services, [router for part in parts for router in part.routers])
        app.state.metrics.process = process
        workers = [worker for part in parts for worker in part.workers]
        with running(ledger, workers, settings.lease_seconds) as app.state.metrics.hosts:
            _announce(serving, parts)
            gc.freeze()  # what start-up made stays for good, so the collector need not walk it
            with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has drained
                serve(app, listener, checked_tls(settings.tls_cert, settings.tls_key))
    structlog.get_logger().info("stopped")


def _build_services(settings: Settings, ledger: Ledger, demo_store: str | None = None) -> Services:
    return Services(
        ledger,
        Tokens(ledger),
        make_sealer(settings, ledger),
        demo_store=demo_store,
        oidc=None if demo_store else build_identity_provider(settings),
        rates=RateLimits(settings.reads_per_minute, settings.writes_per_minute),
        public_url=None if demo_store else settings.public_url,
    )


def _check_key(settings: Settings, services: Services) -> None:
    """A replica whose secret is missing or wrong must not start: it would take the sealer's lease and seal nothing."""
    if not settings.signing_key:
        return
    if services.sealer.keyring.key() is None:
        raise UserError(
            f"There is no signing key at {settings.signing_key}. Correct CAUSELOG_SIGNING_KEY, or make the key with "
            "`openssl genpkey -algorithm ed25519`."
        )
    with suppress(Unreadable):  # a damaged store is still served, for those who look into it
        services.sealer.verifier()


def extensions(serving: Serving) -> list[Extension]:
    if serving.demo_token:  # the demo's store must never reach a real Jira
        serving = serving._replace(settings=serving.settings.without("jira"))
    return [
        _custody(serving),
        _queue(serving),
        _traces(serving),
        _jira(serving),
        _outside(serving),
        _people(serving),
        _console(serving),
    ]


def _custody(serving: Serving) -> Extension:
    workers: list[Worker] = [SealWorker(serving.services.sealer), Indexer(serving.services.ledger)]
    if days := serving.settings.retention_days:
        workers.append(RetentionWorker(serving.services.ledger, days))
    return Extension(workers=workers)


def _announce(serving: Serving, parts: list[Extension]) -> None:
    structlog.get_logger().info("serving", url=serving.url, store=serving.services.ledger.database.location)
    if serving.demo_token:
        heading(f"Serving the demo's store at {serving.url}. Try this, and stop with Ctrl-C:")
        say(f"  curl -H 'Authorization: Bearer {serving.demo_token}' '{serving.url}/v1/runs?ticket=APID-29231'")
    for part in parts:
        for notice in part.notices:
            say(notice)


def _queue(serving: Serving) -> Extension:
    settings = serving.settings
    ledger, equipment = serving.services.ledger, build_equipment(settings)
    queue = validated(QueueSettings, settings.table("queue"), f"{settings.config_file} [queue]")
    sweeping = validated(SweeperSettings, settings.table("sweeper"), f"{settings.config_file} [sweeper]")
    sweeper = Sweeper(ledger, sweeping, {RUNNER["name"]: equipment.limits.deadline_seconds})
    if not equipment.providers:  # what is queued waits for a replica that has one
        return Extension([diagnosis_routes(Intake(ledger, None))], [sweeper])

    def check(fields: Json) -> None:
        request = DiagnosisRequest(**fields)
        check_ticket(settings, request)
        equipment.runner(LedgerRecorder(ledger), ledger.policy).check(request)

    def diagnose(fields: Json) -> object:
        request = DiagnosisRequest(**{"build": os.environ.get("CAUSELOG_BUILD") or None, **fields})
        return equipment.diagnose(ledger, add_ticket_text(settings, ledger, request))

    return Extension([diagnosis_routes(Intake(ledger, check))], [sweeper, QueueWorker(ledger, diagnose, queue)])


def _traces(serving: Serving) -> Extension:
    settings, ledger = serving.settings, serving.services.ledger
    waits = validated(TraceSettings, settings.table("otlp"), f"{settings.config_file} [otlp]")
    return Extension([trace_routes(SpanIntake(ledger))], [TraceWorker(ledger, waits)])


def _jira(serving: Serving) -> Extension:
    settings, ledger = serving.settings, serving.services.ledger
    site, secret = site_of(settings), os.environ.get(SECRET_VARIABLE, "").strip()
    webhook = Webhook(ledger, connect(settings), secret, bool(settings.table("providers"))) if site and secret else None
    routes = jira_routes((site and site.console_url) or serving.url, webhook)
    if site and site.writes:
        return Extension([routes], [JiraWriter(ledger, connect(settings))])
    return Extension([routes], [FollowerOff(WRITER)] if WRITER in list_following(ledger.database) else [])


def _outside(serving: Serving) -> Extension:
    settings, ledger = serving.settings, serving.services.ledger
    destinations = build_destinations(settings, ledger)
    return Extension(workers=[*destinations, *build_witnesses(settings, ledger)])


def _people(serving: Serving) -> Extension:
    provider = serving.services.oidc
    return Extension([oidc.router(provider, serving.url)] if provider else [])


def _console(serving: Serving) -> Extension:
    token = serving.demo_token and serving.services.tokens.authenticate(serving.demo_token)
    if not token:
        return Extension(routers())
    link = serving.url + one_time_link(serving.services, token)
    return Extension(routers(), notices=[f"Open the console (this link signs in once): {link}"])
