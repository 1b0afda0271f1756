"""The agents, driven by a language model. Importing this package does not load the `llm` extra.

What an agent sees leaves your machine for the endpoint. It is masked first, and holds no provider's credentials. SQL
literals and whatever else a ticket says are not masked.

- Router: sees the ticket, alerts, providers' operations and tools' names, label sets that it looks up; later, the
  closed scenarios. It never sees reports.
- Diagnostic, one a scenario: sees the ticket, its route, its handoffs. It never sees reports, other scenarios.
- Evidence, one a scenario: sees its route, the question, its MCP tools, its reports. It never sees the ticket,
  decisions, the packet's schema.
- Response: sees the ticket, the reconciliation, the closed scenarios. It never sees reports.

A report over `report_characters` is thinned, keeping its peaks and dips, and the model is told how much it is not
shown. The ledger keeps the whole report.

Each step that a model wrote has its model, the SHA-256 of its prompt, its thread and its `usage`. A turn that fails
writes no step, so its tokens are not counted. If the model:

- Claims more than its evidence shows, or writes the wrong fields: the ledger records and rejects the step. The model
  gets the violations, a bounded number of times; then the scenario is reserved with its facts.
- Answers with no structured output: it is asked once more; then the scenario is reserved.
- Hangs: it is interrupted at the deadline, and the scenario is reserved with no further call.
- Obeys an instruction in a ticket or in evidence: it has no tool but those that you allow. The executor refuses a
  query past the cutoff or off the route's instance, and the ledger refuses a conclusion that its citations do not
  support.
- Fails while routing: the run is aborted, with the reason.
- Fails in the reconciliation or the response: a plain one, made by code, stands in.

Others' text is always sent as JSON data, apart from the instructions. That lowers the risk of prompt injection, and
does not remove it: the ledger checks that a claim cites evidence, and cannot know that a sentence is true.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...domain.errors import UserError
from ...providers.options import Setup
from ..agents import Agents
from .settings import read_model_settings


def model_agents(table: Any, folder: Path, environ: Mapping[str, str] = os.environ) -> Agents:
    """From the `[agents.model]` table of causelog.toml, which stands in `folder`."""
    if not isinstance(table, Mapping):
        raise UserError('[agents.model] must be a table, with the model as its `name = "..."`.')
    settings = read_model_settings(Setup("[agents.model]", table, folder, environ))
    try:
        from .roles import ModelAgents
    except ImportError:
        raise UserError("Model agents need the extra `llm`. Install it: pip install 'causelog[llm]'") from None
    return ModelAgents(settings)
