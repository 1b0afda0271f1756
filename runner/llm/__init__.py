"""The agents, driven by a language model. Importing this package does not load the `llm` extra."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...domain.errors import UserError
from ...providers.options import Setup
from ..agents import Agents
from .settings import model_settings


def model_agents(table: Any, folder: Path, environ: Mapping[str, str] = os.environ) -> Agents:
    """From the `[agents.model]` table of causelog.toml, which stands in `folder`."""
    if not isinstance(table, Mapping):
        raise UserError('[agents.model] must be a table, with the model as its `name = "..."`.')
    settings = model_settings(Setup("[agents.model]", table, folder, environ))
    try:
        from .roles import ModelAgents
    except ImportError:
        raise UserError("Model agents need the extra `llm`. Install it: pip install 'causelog[llm]'") from None
    return ModelAgents(settings)
