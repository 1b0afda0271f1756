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
    api: Literal["openai", "anthropic"] = "openai"
    url: Annotated[str, AfterValidator(plain_url)] | None = None
    api_key_env: str | None = None
    output: Literal["tool", "native", "prompted"] = "tool"
    max_tokens: int = Field(default=8192, ge=1)
    timeout_seconds: float = Field(default=120, gt=0)
    report_characters: int = Field(default=12_000, ge=1000)
    prompts: str | None = None


@dataclass(frozen=True)
class ModelSettings:
    options: ModelOptions
    prompts: Mapping[str, str]  # by role
    api_key: str | None = field(repr=False)


def model_settings(setup: Setup) -> ModelSettings:
    options = setup.options(ModelOptions)
    # A vendor's key goes to another server only if the table says so.
    variable = options.api_key_env or (None if options.url else f"{options.api.upper()}_API_KEY")
    texts = _read(_PROMPTS) | (_replacements(setup, options.prompts) if options.prompts else {})
    prompts = {role: texts["common"] + texts[role] for role in ROLES}
    return ModelSettings(options, prompts, setup.secret(variable) if variable else None)


def _replacements(setup: Setup, folder: str) -> dict[str, str]:
    try:
        texts = _read(setup.path(folder))
    except (OSError, UnicodeDecodeError):
        raise UserError(f"{setup.where}: a prompt in {folder} cannot be read. Save each as UTF-8 text.") from None
    if not texts or not texts.keys() <= {"common", *ROLES}:
        raise UserError(f"{setup.where}: {folder} must hold some of common.md, {'.md, '.join(ROLES)}.md, and no other.")
    return texts


def _read(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8-sig") for path in folder.glob("*.md")}
