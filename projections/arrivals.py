"""How a run's evidence reached the ledger, which says how far it rests on the agent's own word."""

from collections import Counter
from collections.abc import Iterable

from ..domain.recorded import is_import
from ..domain.text import counted
from .timeline import TimelineStep

_WAYS = {
    # Whoever may send steps may name these two, so the ledger cannot vouch for them.
    "gateway": "recorded by the MCP gateway, as the sender states",
    "hook": "recorded by the Claude Code hook, as the sender states",
    "otlp": "read from the agent's OpenTelemetry traces",
    "api": "sent to the API",
    "process": "recorded in Causelog's own process",
    "import:holmes": "imported from a HolmesGPT file",
    "import:otlp": "imported from a file of OpenTelemetry traces",
    "import:claude-code": "imported from a Claude Code transcript",
    "import:messages": "imported from a file of chat messages",
}
_EVIDENCE = {"tool_call": "tool call", "query": "query step"}


def describe_arrival(arrival: str) -> str:
    return _WAYS.get(arrival) or ("imported from a file" if is_import(arrival) else f"sent by {arrival}")


def describe_evidence(steps: Iterable[TimelineStep]) -> list[str]:
    """Say how the accepted tool calls and queries came, as in "4 tool calls, sent to the API"."""
    accepted = (step for step in steps if step["type"] in _EVIDENCE and not step["violations"])
    counts = Counter((_EVIDENCE[step["type"]], step["arrival"]) for step in accepted)
    return [f"{counted(count, noun)}, {describe_arrival(arrival)}" for (noun, arrival), count in counts.items()]
