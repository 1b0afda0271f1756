"""Puts the server together: the API, its extensions and the workers."""

import gc
from contextlib import suppress

import structlog

from ..api.app import create_app
from ..api.server import checked_tls, listen, serve
from ..api.services import Services
from ..domain.errors import UserError
from ..ledger.mapper import Unreadable
from ..ledger.tokens import Tokens
from ..workers.base import Worker, running
from ..workers.custody import RetentionWorker, SealWorker
from . import console_wiring, jira_wiring, queue_wiring
from .logs import log_as_json
from .output import heading, say
from .serving import Extension, Serving
from .settings import Settings, load_settings
from .wiring import opened, sealer_of

_DEMO_TOKEN_SECONDS = 86400


def run_server(db: str | None, policy: str | None, host: str, port: int, demo: bool) -> None:
    settings = load_settings()
    tls = checked_tls(settings.tls_cert, settings.tls_key)
    with listen(host, port) as listener:
        if demo:
            from .demo_story import run_demo

            db = run_demo(settings)
        url = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log_as_json()
        with opened(db, policy, settings) as ledger:
            services = Services(ledger, Tokens(ledger), sealer_of(settings, ledger))
            _check_key(settings, services)
            token = services.tokens.create("admin", "demo", _DEMO_TOKEN_SECONDS)[0] if demo else None
            serving = Serving(settings, services, url, token)
            parts = extensions(serving)
            app = create_app(services, [router for part in parts for router in part.routers])
            workers = [worker for part in parts for worker in part.workers]
            with running(ledger, workers, settings.lease_seconds) as app.state.metrics.hosts:
                _announce(serving, parts)
                gc.freeze()  # what start-up made stays for good, so the collector need not walk it
                with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has drained
                    serve(app, listener, tls)
    structlog.get_logger().info("stopped")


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
        queue_wiring.extension(serving),
        jira_wiring.extension(serving),
        console_wiring.extension(serving),
    ]


def _custody(serving: Serving) -> Extension:
    workers: list[Worker] = [SealWorker(serving.services.sealer)]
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
