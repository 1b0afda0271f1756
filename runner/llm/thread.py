"""One agent's conversation with the model."""

import json
import time
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any
from uuid import uuid4

import pydantic_ai
from pydantic_ai import Agent, NativeOutput, PromptedOutput, ToolOutput
from pydantic_ai.exceptions import AgentRunError, ModelAPIError, UnexpectedModelBehavior, UsageLimitExceeded
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.usage import UsageLimits

from ...domain.contract.masking import mask_text
from ...domain.contract.verdict import Violation
from ...domain.values import Json
from ..agents import AgentError, Draft, Producer, Usage
from .forms import build_form
from .settings import ModelSettings

pydantic_ai.BANNER_ENABLED = False  # it would print into our terminal, and look for updates on the network

_OUTPUTS = {"tool": ToolOutput, "native": NativeOutput, "prompted": PromptedOutput}
_REQUESTS_A_TURN = 8


class Thread:
    def __init__(self, settings: ModelSettings, role: str) -> None:
        self._settings = settings
        self._prompt = settings.prompts[role]
        self._history: list[ModelMessage] = []
        self._kind = ""  # of the step drafted last, which is the one that a repair is for
        self._producer: Producer = {
            "name": f"{role}-agent",
            "promptHash": sha256(self._prompt.encode()).hexdigest(),
            "threadId": str(uuid4()),
        }

    async def write(self, kind: str, data: Json, task: str | None = None) -> Draft:
        """Draft a step of this kind."""
        self._kind = kind
        return Draft(*await self.turn(task or kind, data, build_form(kind)))

    async def repair(self, draft: Draft, violations: Sequence[Violation]) -> Draft:
        data = {"rejected": draft.body, "violations": [violation._asdict() for violation in violations]}
        return await self.write(self._kind, data, "repair")

    async def turn(
        self, task: str, data: Json, output: Any, tools: Sequence[Callable[..., Any]] = ()
    ) -> tuple[Any, Producer, Usage]:
        """The output, its producer and its usage. A turn that fails or is interrupted leaves no trace in the thread."""
        options, started = self._settings.options, time.monotonic()
        agent = Agent(
            _connect_model(self._settings), output_type=_OUTPUTS[options.output](output), tools=tools, retries=1
        )
        try:
            async with agent:
                result = await agent.run(
                    # As JSON, others' text can never close the part that marks it as data.
                    json.dumps({"task": task, "data": data}, ensure_ascii=False, separators=(",", ":")),
                    instructions=self._prompt,
                    message_history=self._history,
                    model_settings={"max_tokens": options.max_tokens, "timeout": options.timeout_seconds},
                    usage_limits=UsageLimits(request_limit=_REQUESTS_A_TURN),
                )
        except AgentRunError as error:
            raise AgentError(self._reason(error)) from None
        self._history = result.all_messages()
        usage = Usage(
            inputTokens=result.usage.input_tokens,
            outputTokens=result.usage.output_tokens,
            durationMs=round(1000 * (time.monotonic() - started)),
        )
        if result.usage.cost is not None:
            usage["costUsd"] = float(result.usage.cost)
        return result.output, {**self._producer, "model": result.response.model_name or options.name}, usage

    def _reason(self, error: AgentRunError) -> str:
        if isinstance(error, UsageLimitExceeded):
            return f"The model did not answer within {_REQUESTS_A_TURN} requests."
        key = self._settings.api_key
        detail = mask_text(error.message.replace(key, "[masked]") if key else error.message)[:400]
        if isinstance(error, UnexpectedModelBehavior) and not isinstance(error, ModelAPIError):
            return f"The model gave no usable answer: {detail}"
        return f"The model's endpoint failed: {detail}"


def _connect_model(settings: ModelSettings) -> Model:
    """A new one for each turn, since its connections belong to one event loop and runs have their own."""
    options, key = settings.options, settings.api_key
    if options.api == "anthropic":  # given no key, the client would take ANTHROPIC_API_KEY
        return AnthropicModel(options.name, provider=AnthropicProvider(api_key=key or "none", base_url=options.url))
    if options.url:
        provider = OpenAICompatibleProvider("endpoint", base_url=options.url, api_key=key)
        return OpenAIChatModel(options.name, provider=provider)
    return OpenAIChatModel(options.name, provider=OpenAIProvider(api_key=key))
