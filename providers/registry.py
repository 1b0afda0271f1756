"""Builds the providers that the `[providers.NAME]` tables of causelog.toml describe."""

import os
from collections.abc import Callable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ..domain.errors import UserError
from .base import Provider, ToolProvider
from .evidence import files, prometheus
from .evidence.clinic import Clinic
from .evidence.command import Command
from .evidence.tidb.provider import Tidb
from .guards import Guarded, Outside, OutsideTools
from .options import Setup
from .report_models import REPORT_MODELS

PLUGIN_GROUP = "causelog.providers"
# Only our own MCP provider calls tools, since it is trusted to confine them to a cutoff.
_OPEN_OPERATIONS = [operation for operation in REPORT_MODELS if operation not in ("tools", "tool_call")]

_OWN: dict[str, Callable[[Setup], Provider]] = {
    "prometheus": lambda setup: prometheus.connect(setup, setup.options(prometheus.PrometheusOptions)),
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
    if kind == "mcp":
        return OutsideTools(_mcp(setup), setup.secrets)
    provider = Outside(Command(setup) if kind == "command" else _plugin(kind, setup), setup.secrets)
    if unknown := sorted(provider.operations.difference(_OPEN_OPERATIONS)):
        raise UserError(f"{where}: no such operation: {', '.join(unknown)}. Use: {', '.join(_OPEN_OPERATIONS)}.")
    return provider


def _mcp(setup: Setup) -> ToolProvider:
    try:
        from .evidence.mcp import Mcp
    except ImportError:
        raise UserError(f"{setup.where}: MCP needs the extra `llm`. Install it: pip install 'causelog[llm]'") from None
    return Mcp(setup)


def _plugin(kind: str, setup: Setup) -> Provider:
    plugins = entry_points(group=PLUGIN_GROUP)
    if kind not in plugins.names:
        kinds = ", ".join(sorted({*_OWN, "command", "mcp", *plugins.names}))
        trouble = f"kind {kind!r} is unknown" if kind else "kind is missing"
        raise UserError(f"{setup.where}: {trouble}. Use one of {kinds}, or install the plug-in that offers it.")
    try:
        return plugins[kind].load()(setup)
    except UserError:
        raise
    except Exception as error:  # its text might quote a secret
        message = f"the plug-in {plugins[kind].value} failed with {type(error).__name__}. Repair or reinstall it."
        raise UserError(f"{setup.where}: {message}") from None
