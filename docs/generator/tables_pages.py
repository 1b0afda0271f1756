"""The pages that are mostly tables of fields: steps, settings and playbooks."""

from collections.abc import Iterator

from blocks import find, list_as_code, read_docstring, section, table
from fields import describe_fields, describe_parts

from causelog.cli.wiring.settings import Settings
from causelog.domain.contract import steps
from causelog.domain.contract.policy import Policy
from causelog.domain.fixes import Proposal
from causelog.runner.playbook.spec import Playbook, load_playbooks

TABLES = {
    '`[providers.NAME]`, `kind = "prometheus"`': "providers.evidence.prometheus:PrometheusOptions",
    '`[providers.NAME]`, `kind = "tidb"`': "providers.evidence.tidb.provider:TidbOptions",
    '`[providers.NAME]`, `kind = "clinic"`': "providers.evidence.clinic:ClinicOptions",
    '`[providers.NAME]`, `kind = "files"`': "providers.evidence.files:_FilesOptions",
    '`[providers.NAME]`, `kind = "mcp"`, with a command': "providers.evidence.mcp_options:McpProgram",
    '`[providers.NAME]`, `kind = "mcp"`, with a URL': "providers.evidence.mcp_options:McpUrl",
    '`[providers.NAME]`, `kind = "command"`': "providers.evidence.command:CommandOptions",
    "`[runner]`": "runner.request:Limits",
    "`[agents]`": "cli.wiring.runner:_AgentsTable",
    "`[agents.model]`": "runner.llm.settings:ModelOptions",
    "`[queue]`": "workers.queue:QueueSettings",
    "`[sweeper]`": "workers.sweeper:SweeperSettings",
    "`[otlp]`": "workers.traces:TraceSettings",
    "`[jira]`": "providers.jira.site:Site",
    '`[destinations.NAME]`, `kind = "slack"`': "providers.destinations.slack:SlackOptions",
    '`[destinations.NAME]`, `kind = "webhook"`': "providers.destinations.webhook:WebhookOptions",
    '`[witnesses.NAME]`, `kind = "rfc3161"`': "providers.witnesses.rfc3161:AuthorityOptions",
    '`[witnesses.NAME]`, `kind = "tlog"`': "providers.witnesses.tlog:TlogOptions",
    "`[oidc]`": "providers.oidc.options:OidcOptions",
}


def write_steps() -> Iterator[str]:
    yield from ("# Steps", read_docstring(steps), "`causelog schema` prints the same as JSON Schema.")
    yield from ("## Every step", describe_fields(steps.Step), "## Types of step")
    for name, shape in steps.STEPS.items():
        yield from (f"### `{name}`", read_docstring(shape), describe_fields(shape, without=steps.Step.model_fields))
    yield "## Parts of steps"
    yield from describe_parts(*steps.STEPS.values())
    yield from section("Limits and resending", "domain.contract.intake")
    yield from section("Masking", "domain.contract.masking.text")
    yield from section("Conversations", "domain.contract.steps:Turn")
    yield from section("Checkpoints and bounded failures", "domain.run.checkpoint")


def write_settings() -> Iterator[str]:
    yield from ("# Settings", "## Environment", read_docstring(Settings), describe_fields(Settings, prefix="CAUSELOG_"))
    yield from ("## Policy", read_docstring(Policy), describe_fields(Policy))
    yield "## causelog.toml"
    yield "The file holds no secret, only the names of variables. Relative paths start from its folder."
    for title, name in TABLES.items():
        yield from (f"### {title}", read_docstring(find(name)), describe_fields(find(name)))
    yield from ("## The file of a fix", read_docstring(Proposal), describe_fields(Proposal), "## Nested tables")
    yield from describe_parts(Proposal, *map(find, TABLES.values()))


def write_playbooks() -> Iterator[str]:
    shipped = [
        (
            f"`{playbook.name}`",
            playbook.signal.title,
            list_as_code(playbook.alerts),
            list_as_code(part.id for part in (*playbook.causes, *playbook.checks)),
        )
        for playbook in load_playbooks()
    ]
    yield from ("# Playbooks", "## Shipped playbooks", table(("name", "signal", "alerts", "looks for"), shipped))
    yield from section("How a diagnosis goes", "runner.playbook")
    yield from section("Routing", "runner.playbook.routing", "runner.playbook.routing.ticket_times")
    yield from section("Queries", "runner.playbook.templates")
    yield from ("## Keys", describe_fields(Playbook))
    yield from describe_parts(Playbook)
