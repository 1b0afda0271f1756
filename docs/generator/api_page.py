"""The page of the HTTP API, from the OpenAPI document and the metrics of an application on an empty store."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from blocks import find, list_as_code, read_docstring, section, table
from prometheus_client import Metric

from causelog.api.app import create_app
from causelog.api.services import Services
from causelog.cli.wiring.server import Serving, extensions
from causelog.cli.wiring.settings import Settings
from causelog.cli.wiring.store import make_sealer
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from causelog.projections.filters import RunFilter

_READERS = {"admin", "reviewer", "runner", "auditor"}


def write_api() -> Iterator[str]:
    document, metrics = _inspect_application()
    routes = [
        (f"`{method.upper()} {path}`", _name_roles(operation), _list_parameters(operation), operation["description"])
        for path, operations in sorted(document["paths"].items())
        for method, operation in operations.items()
    ]
    yield from ("# HTTP API", read_docstring(find("api.app")))
    yield from ("## Routes", "The readers are `admin`, `reviewer`, `runner` and `auditor`.")
    yield table(("route", "roles", "parameters", "what it does"), routes)
    yield from section("Roles", "api.access")
    yield from section("The feed", "ledger.feed")
    yield from section("Who read a run", "ledger.reads")
    yield from section("The console", "api.console", "api.console.visitors")
    yield from section("Limits", "api.transport.server")
    yield from section("The server's log", "cli.wiring.logs")
    yield from ("## Metrics", "`/metrics` has these, and the usual `process_*` series on Linux.")
    yield table(("series", "meaning"), [(_name_series(metric), metric.documentation) for metric in metrics])


def _inspect_application() -> tuple[dict[str, Any], list[Metric]]:
    with TemporaryDirectory() as folder, Ledger(f"{folder}/ledger.db") as ledger:
        config = Path(folder, "causelog.toml")
        config.touch()
        settings = Settings.model_construct(home=Path(folder), config=config)  # nothing from the environment
        services = Services(ledger, Tokens(ledger), make_sealer(settings, ledger))
        parts = extensions(Serving(settings, services, "http://127.0.0.1", None))
        app = create_app(services, [router for part in parts for router in part.routers])
        return app.openapi(), [metric for metric in app.state.metrics.collect() if metric.name.startswith("causelog")]


def _name_roles(operation: dict[str, Any]) -> str:
    roles = operation.get("x-roles")
    if roles is None:
        return "no token"
    return "readers" if set(roles) == _READERS else list_as_code(roles)


def _list_parameters(operation: dict[str, Any]) -> str:
    names = [parameter["name"] for parameter in operation.get("parameters", ()) if parameter["in"] == "query"]
    filters = {field.alias or name for name, field in RunFilter.model_fields.items()}
    if not filters <= set(names):
        return list_as_code(names)
    return list_as_code(name for name in names if name not in filters) + ", [filters](commands.md#filters)"


def _name_series(metric: Metric) -> str:
    return f"`{metric.name}_total`" if metric.type == "counter" else f"`{metric.name}`"
