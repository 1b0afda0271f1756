"""Builds the providers that the `[providers.NAME]` tables of causelog.toml describe."""

import os
from collections.abc import Callable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ..domain.errors import UserError
from .base import Provider
from .evidence import files
from .evidence.clinic import Clinic
from .evidence.command import Command
from .evidence.prometheus import Prometheus
from .evidence.tidb.provider import Tidb
from .guards import Guarded, Outside
from .options import Endpoint, Setup
from .report_schemas import BODIES

PLUGIN_GROUP = "causelog.providers"

_OWN: dict[str, Callable[[Setup], Provider]] = {
    "prometheus": lambda setup: Prometheus(setup.client(setup.options(Endpoint))),
    "tidb": Tidb,
    "clinic": Clinic,
    "files": files.build,
}


def build_providers(
    tables: Mapping[str, Any], folder: Path, environ: Mapping[str, str] = os.environ
) -> dict[str, Provider]:
    """Nothing is contacted here. Relative paths start from `folder`."""
    return {name: _build(f"[providers.{name}]", table, folder, environ) for name, table in tables.items()}


def _build(where: str, table: Any, folder: Path, environ: Mapping[str, str]) -> Provider:
    if not isinstance(table, Mapping):
        raise UserError(f"{where} must be a table. Give each provider its own, such as [providers.metrics].")
    kind = str(table.get("kind", ""))
    setup = Setup(where, {key: value for key, value in table.items() if key != "kind"}, folder, environ)
    if kind in _OWN:
        return Guarded(_OWN[kind](setup), setup.secrets)
    provider = Outside(Command(setup) if kind == "command" else _plugin(kind, setup), setup.secrets)
    if unknown := provider.operations - BODIES.keys():
        raise UserError(f"{where}: no such operation: {', '.join(sorted(unknown))}. Use: {', '.join(BODIES)}.")
    return provider


def _plugin(kind: str, setup: Setup) -> Provider:
    plugins = entry_points(group=PLUGIN_GROUP)
    if kind not in plugins.names:
        kinds = ", ".join(sorted({*_OWN, "command", *plugins.names}))
        trouble = f"kind {kind!r} is unknown" if kind else "kind is missing"
        raise UserError(f"{setup.where}: {trouble}. Use one of {kinds}, or install the plug-in that offers it.")
    try:
        return plugins[kind].load()(setup)
    except UserError:
        raise
    except Exception as error:  # its text might quote a secret
        message = f"the plug-in {plugins[kind].value} failed with {type(error).__name__}. Repair or reinstall it."
        raise UserError(f"{setup.where}: {message}") from None
