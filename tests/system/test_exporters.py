"""Real exporters send to two real replicas, set up by two environment variables."""

import json
import subprocess
from pathlib import Path

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.usage import RequestUsage

from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support.causelog import serving
from support.servers import eventually, missing, program
from support.spans import totals

SCRIPT = Path(__file__).with_name("exporter.mjs")


@pytest.fixture(scope="module")
def replicas(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with postgres.databases() as new_db:
        with Ledger(db := new_db()) as ledger:
            token = Tokens(ledger).create("runner", "sre")[0]
        with (
            serving(db, folder / "one.log", CAUSELOG_HOME=str(folder)) as one,
            serving(db, folder / "two.log", CAUSELOG_HOME=str(folder)) as two,
        ):
            yield one, two, token


@pytest.fixture
def aim_at(replicas, monkeypatch):
    def set_variables(server):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer%20{replicas[2]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    return set_variables


def wait_for_answer(replicas, run, text):
    """Gives the run's steps and its view."""
    client = replicas[1].client(replicas[2])
    eventually(lambda: text in (client.get(f"/v1/runs/{run}").json().get("answer") or {}).get("text", ""))
    exported = client.post(f"/v1/runs/{run}/export").text
    return list(map(json.loads, exported.splitlines())), client.get(f"/v1/runs/{run}").json()


def scripted_agent(provider):
    replies = [
        [TextPart("Looking."), ToolCallPart("top", {"pod": "checkout"}), ToolCallPart("traces", {})],
        [TextPart("It uses 510 MiB.")],
        [TextPart("Yes, still 510 MiB.")],
    ]
    model = FunctionModel(
        lambda *_: ModelResponse(replies.pop(0), usage=RequestUsage(input_tokens=100, output_tokens=10))
    )
    agent = Agent(model, capabilities=[Instrumentation(settings=InstrumentationSettings(tracer_provider=provider))])

    @agent.tool_plain
    def top(pod: str) -> dict:
        return {"pod": pod, "memory": "510Mi", "password": "hunter2hunter2"}

    @agent.tool_plain
    def traces() -> str:
        raise ModelRetry("The backend is down.")

    return agent


def test_pydantic_ai_is_audited_unmodified_though_both_replicas_get_every_span(replicas, aim_at):
    provider = TracerProvider()
    for server in replicas[:2]:
        aim_at(server)
        provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
    agent = scripted_agent(provider)

    first = agent.run_sync("Why is checkout slow?", conversation_id="incident-1")
    wait_for_answer(replicas, "incident-1", "It uses")
    agent.run_sync("Are you sure?", message_history=first.all_messages(), conversation_id="incident-1")
    provider.shutdown()
    steps, view = wait_for_answer(replicas, "incident-1", "Yes")

    assert [step["type"] for step in steps] == ["run", "tool_call", "tool_call", "answer", "prompt", "answer"]
    assert totals(steps, view) == (2, 1, 300, 30, "supported")
    assert "hunter2" not in str(steps)


def test_the_javascript_exporter_is_heard_and_an_invented_figure_is_refused(replicas, aim_at):
    if not (SCRIPT.parents[1] / "node_modules" / "@opentelemetry").is_dir():
        missing("The OpenTelemetry packages are not installed: run `npm install --prefix tests --no-package-lock`")
    aim_at(replicas[0])
    subprocess.run([program("node", "nodejs"), SCRIPT], check=True, timeout=60)

    assert totals(*wait_for_answer(replicas, "from-javascript", "900 MiB")) == (1, 0, 100, 0, "unsupported")
