"""A synthetic run of tool calls: one that works, one that fails, a wrong answer and its repair."""

PODS = "NAME           STATUS      RESTARTS\ncheckout-7d9f  OOMKilled   3"
MEMORY = {"pod": "checkout-7d9f", "memory_bytes": 534773760}
INVENTED = "checkout-7d9f was killed at 940 MiB."
FOUND = "checkout-7d9f was killed at 510 MiB."


def opening(run="agent", model="small", **fields):
    start = {"ticket": "OPS-7", "context": "Why does checkout restart?", "producer": {"name": "sre", "model": model}}
    steps = [
        {"type": "run", **start, **fields},
        {"type": "tool_call", "tool": "get_pods", "arguments": {"namespace": "shop"}, "output": PODS},
        {"type": "tool_call", "tool": "get_traces", "error": "connection refused"},
        {"type": "tool_call", "tool": "get_memory", "output": MEMORY},
    ]
    return [{"run": run, **step} for step in steps]


def answer(text, run="agent", **fields):
    return {"type": "answer", "run": run, "text": text, **fields}


def repaired(run="agent", day="2026-08-03", **fields):
    """Its six steps are a minute apart, from 10:01."""
    steps = [*opening(run, **fields), answer(INVENTED, run), answer(FOUND, run)]
    return [{**step, "at": f"{day}T10:0{number}:00Z"} for number, step in enumerate(steps, 1)]
