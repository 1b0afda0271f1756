"""Users' TOML files, with errors that name the file, the key and the repair."""

import tomllib
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from .errors import UserError
from .values import Json

Model = TypeVar("Model", bound=BaseModel)


def parse_toml(data: bytes, name: str) -> Json:
    """Reads a TOML file's bytes. `name` is what an error calls the file."""
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid TOML: {error}. Correct it and try again.") from None


def validated(model: type[Model], data: Any, name: str) -> Model:
    """Builds a model from a user's data, or raises a UserError that names `name` and each key at fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(map(str, problem["loc"]))
            reason = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                known = f" The keys are: {', '.join(model.model_fields)}" if len(problem["loc"]) == 1 else ""
                reason = f"unknown key; remove it or correct its spelling.{known}"
            elif problem["type"] == "string_pattern_mismatch" and not str(problem["input"]).strip():
                reason = "this text must not be blank"
            # Quoted, since masking would take what follows `token:` for a secret.
            problems.append(f"`{key}`: {reason}" if key else reason)
        raise UserError(f"{name}: {'; '.join(problems)}") from None
