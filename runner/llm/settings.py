"""The `[agents.model]` table, and the key and the prompts that it leads to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ...domain.errors import UserError
from ...providers.options import Options, Setup, plain_url

ROLES = ("router", "diagnostic", "evidence", "response")
_PROMPTS = Path(__file__).parent / "prompts"


class ModelOptions(Options):
    name: str = Field(min_length=1)
    """The model, as the endpoint names it."""
    api: Literal["openai", "anthropic"] = "openai"
    """`openai` (Chat Completions) or `anthropic` (Messages)."""
    url: Annotated[str, AfterValidator(plain_url)] | None = None
    """By default the vendor's. For `openai`, it usually ends in `/v1`."""
    api_key_env: str | None = None
    """The variable with the key: by default `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`. With a `url` there is no
    default, so that a vendor's key never goes to another server unasked.
    """
    output: Literal["tool", "native", "prompted"] = "tool"
    """How structured output is asked for: a `tool` call, the server's `native` JSON Schema mode, or `prompted` in
    the text.
    """
    max_tokens: int = Field(default=8192, ge=1)
    """For one answer."""
    timeout_seconds: float = Field(default=120, gt=0)
    """For one request. The scenario's deadline applies as well."""
    report_characters: int = Field(default=12_000, ge=1000)
    """How much of each report the model sees."""
    prompts: str | None = None
    """A folder with your own `common.md`, `router.md`, `diagnostic.md`, `evidence.md` or `response.md`. Each
    replaces its namesake in `runner/llm/prompts`.
    """


@dataclass(frozen=True)
class ModelSettings:
    options: ModelOptions
    prompts: Mapping[str, str]  # by role
    api_key: str | None = field(repr=False)


def read_model_settings(setup: Setup) -> ModelSettings:
    options = setup.options(ModelOptions)
    # A vendor's key goes to another server only if the table says so.
    variable = options.api_key_env or (None if options.url else f"{options.api.upper()}_API_KEY")
    texts = _read(_PROMPTS) | (_read_replacements(setup, options.prompts) if options.prompts else {})
    prompts = {role: texts["common"] + texts[role] for role in ROLES}
    return ModelSettings(options, prompts, setup.secret(variable) if variable else None)


def _read_replacements(setup: Setup, folder: str) -> dict[str, str]:
    try:
        texts = _read(setup.path(folder))
    except (OSError, UnicodeDecodeError):
        raise UserError(f"{setup.where}: a prompt in {folder} cannot be read. Save each as UTF-8 text.") from None
    if not texts or not texts.keys() <= {"common", *ROLES}:
        raise UserError(f"{setup.where}: {folder} must hold some of common.md, {'.md, '.join(ROLES)}.md, and no other.")
    return texts


def _read(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8-sig") for path in folder.glob("*.md")}
