"""The pages that say exactly how a part behaves. Each section is the docstring of the module that does it."""

from collections.abc import Iterator

from blocks import section


def write_recording() -> Iterator[str]:
    yield "# Ways to record"
    yield from section("Files and formats", "providers.agents")
    yield from section("OpenTelemetry", "workers.traces")
    yield from section("The MCP gateway", "gateway.mcp")
    yield from section("Replay through the gateway", "gateway.mcp.replay")
    yield from section("The Claude Code hook", "gateway.claude_code")
    yield from section("Outages of the ledger", "gateway.delivery")
    yield from section("The Python client", "client.client")
    yield from section("The outbox", "client.outbox")


def write_runner() -> Iterator[str]:
    yield "# The runner"
    yield from section("Roles and guarantees", "runner.run")
    yield from section("Queries", "runner.execution.executor")
    yield from section("Model agents", "runner.llm")
    yield from section("Alerts", "providers.alert_webhooks", "ledger.incidents")
    yield from section("The queue", "workers.queue")
    yield from section("The sweeper", "workers.sweeper")
    yield from section("The status of a fix", "projections.fix_status")


def write_deliveries() -> Iterator[str]:
    yield "# Jira, Slack and webhooks"
    yield from section("The Jira comment", "projections.comment")
    yield from section("When it is written", "workers.jira.writer")
    yield from section("How it stays internal", "workers.jira.sync")
    yield from section("Tickets as input", "providers.jira.ticket", "providers.jira.webhook")
    yield from section("Destinations", "workers.destinations")
    yield from section("Slack", "workers.destinations.slack")
    yield from section("Webhooks", "workers.destinations.webhook")
