"""What every step has."""

from typing import Annotated

from pydantic import Field

from ...values import CaseInsensitive, Count, Json, Shape, Text, Time


class Producer(Shape):
    name: str | None = None
    model: str | None = None
    prompt_hash: str | None = None
    thread_id: str | None = None


class Usage(Shape):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost_usd: float | None = Field(default=None, ge=0)
    duration_ms: float | None = Field(default=None, ge=0)


class Step(Shape):
    """What every step has."""

    type: Annotated[str, CaseInsensitive]
    """The kind of step."""
    run: Text
    """The run's id, which is any text."""
    id: str | None = None
    """Makes it safe to send the step again."""
    at: Time | None = None
    """When it happened. Over HTTP the default is the time received, and in a file it stays unknown."""
    producer: Producer | None = None
    """Which agent and model made it, on the sender's word."""
    usage: Usage | None = None
    """What it cost."""
    meta: Json | None = None
    """Your own data. No rule reads it."""
