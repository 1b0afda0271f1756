"""What stands between a configured provider and the runner."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from ..domain.contract.masking import mask_text
from .base import Provider, ProviderError, Report, Request, TerminalError, ToolProvider
from .report_schemas import problems

_MAX_MESSAGE = 1500
_SHORTEST_SECRET = 8  # a shorter one, such as "root", would be found in ordinary evidence


def _forms(secret: str) -> tuple[str, ...]:
    """As it is, and as a program prints it in JSON, in a traceback or in a URL."""
    return secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], quote(secret, safe="")


class Guarded:
    """Keeps a provider's own secrets, which masking may not recognize, out of its errors."""

    def __init__(self, provider: Provider, secrets: Sequence[str]) -> None:
        self._provider = provider
        self._secrets = [form for secret in secrets if len(secret) >= _SHORTEST_SECRET for form in _forms(secret)]
        self.operations = frozenset(provider.operations)

    def fetch(self, request: Request, timeout: float) -> Report:
        try:
            return self._answer(request, timeout)
        except ProviderError as error:
            error.code = self._hidden(error.code)
            error.message = mask_text(self._hidden(error.message))[:_MAX_MESSAGE]
            error.args = (error.message,)
            raise error from None

    def _answer(self, request: Request, timeout: float) -> Report:
        return self._provider.fetch(request, timeout)

    def _hidden(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._hidden(key): self._hidden(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._hidden(item) for item in value]
        for secret in self._secrets if isinstance(value, str) else ():
            value = value.replace(secret, "[masked]")
        return value


class Outside(Guarded):
    """A command, a plug-in or an MCP server: its reports are checked too, and its crash is only a failed query."""

    def _answer(self, request: Request, timeout: float) -> Report:
        try:
            report = self._provider.fetch(request, timeout)
            found = problems(request, report)
        except ProviderError:
            raise
        except Exception as error:
            raise TerminalError("provider_bad_reply", f"The provider failed: {type(error).__name__}: {error}") from None
        if found:
            raise TerminalError("provider_bad_reply", f"The report was refused: {'; '.join(found)}.")
        return replace(report, body=self._hidden(report.body))


class OutsideTools(Outside):
    def __init__(self, provider: ToolProvider, secrets: Sequence[str]) -> None:
        super().__init__(provider, secrets)
        self.tools = provider.tools
