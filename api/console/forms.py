"""Reading the parameters of an address. A slip in a form's field is answered beside that field."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError

from ...domain.errors import UserError

Model = TypeVar("Model", bound=BaseModel)

_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Form(Generic[Model]):
    values: Model
    """What could be read. A field with a problem has its default here."""
    typed: Mapping[str, str]
    problems: Mapping[str, str]
    """By the name of the field."""

    @property
    def status(self) -> int:
        return 400 if self.problems else 200

    def with_problem(self, name: str, problem: object) -> "Form[Model]":
        return replace(self, problems={**self.problems, name: str(problem)})


def read_form(request: Request, model: type[Model], fields: Collection[str] = ()) -> Form[Model]:
    """Read an address's parameters. `fields` are those that the page has a box for.

    Raises UserError for a problem with any other.
    """
    # A form sends its blank fields too, and those ask for nothing.
    typed = {name: value for name, value in request.query_params.items() if value.strip()}
    try:
        return Form(model.model_validate(typed), typed, {})
    except ValidationError as error:
        found = error.errors()
    if elsewhere := [problem for problem in found if _name_in(problem) not in fields]:
        raise unreadable(elsewhere)
    problems = {_name_in(problem): _as_sentence(_reason_for(problem)) for problem in found}
    readable = {name: value for name, value in typed.items() if name not in problems}
    return Form(model.model_validate(readable), typed, problems)


def as_parameters(values: BaseModel) -> dict[str, str]:
    """Write what was asked for as an address's parameters."""
    given = values.model_dump(mode="json", by_alias=True, exclude_none=True)
    return {name: str(value).lower() if type(value) is bool else str(value) for name, value in given.items()}


def unreadable(problems: Sequence[Any]) -> UserError:
    """Make the error for an address whose parameters failed validation."""
    lines = (f"{_name_in(problem)}: {_reason_for(problem).rstrip('.')}" for problem in problems[:_MOST_PROBLEMS])
    return UserError("; ".join(lines) + ". Correct the address.")


def _name_in(problem: Any) -> str:
    return str(problem["loc"][-1])[:100]


def _reason_for(problem: Any) -> str:
    if problem["type"] == "extra_forbidden":
        return "this page has no such parameter"
    return problem["msg"].removeprefix("Value error, ")


def _as_sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:].rstrip('.')}."
