"""Query parameters and bodies that several routes share."""

from collections import Counter
from typing import Annotated, Literal, TypeVar

from fastapi import Depends, Query, Request, Response
from fastapi.dependencies.utils import get_flat_params
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ...domain.contract.intake import parse_json
from ...domain.errors import UserError
from ...domain.text import excerpt
from ...domain.times import TypedCutoff
from ...domain.validation import validated
from ...ledger.feed import CURSOR_PATTERN
from ...ledger.search import Page
from ...projections.cutoff import Cutoff
from ...projections.filters import RunFilter
from ...projections.spreadsheet import Row, as_csv
from ...store.log.reader import MAX_POSITION
from .problems import reply

Shown = TypeVar("Shown", bound=Row)


def check_query(request: Request) -> None:
    """Refuse unknown and repeated parameters.

    A misspelt filter must not pass for the question that was meant, nor an erasure pass over `?dryRun=true`.
    """
    names = [name for name, _ in request.query_params.multi_items()]
    if not names:
        return
    route = request.scope["route"]
    known = [field.alias for field in get_flat_params(route.dependant) if field.name not in request.path_params]
    known += [parameter["name"] for parameter in (route.openapi_extra or {}).get("parameters", ())]
    for name, count in Counter(names).items():
        if name not in known:
            takes = f"Use: {', '.join(known)}" if known else "It takes none"
            raise UserError(f"This route has no parameter {excerpt(name)}. {takes}.")
        if count > 1:
            raise UserError(f"The parameter {name} takes one value. Give it once.")


class _Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_camel)


class Feed(_Parameters):
    cursor: str | None = Field(default=None, pattern=CURSOR_PATTERN, description="`cursor` of the page before.")
    after: int = Field(default=0, ge=0, le=MAX_POSITION, description="A position, in place of a cursor.")
    limit: int = Field(default=100, ge=1, le=1000)


class Cutoffs(_Parameters):
    as_of: TypedCutoff | None = Field(default=None, description="What had happened by then, by each step's `at`.")
    recorded_by: TypedCutoff | None = Field(default=None, description="What the ledger knew by then.")
    position: int | None = Field(default=None, ge=0, le=MAX_POSITION, description="Up to this position in the log.")

    @property
    def cutoff(self) -> Cutoff:
        return Cutoff(self.as_of, self.recorded_by, self.position)


class Paging(_Parameters):
    limit: int = Field(default=50, ge=1, le=1000)
    cursor: str | None = Field(default=None, description="`next` of the page before.")
    format: Literal["json", "csv"] = Field(default="json", description="CSV has its cursor in `X-Next-Cursor`.")

    def answer(self, name: str, page: Page[Shown], columns: tuple[str, ...] | list[str]) -> Response:
        if self.format == "json":
            return reply({name: page.rows, "next": page.next})
        headers = {"X-Next-Cursor": page.next} if page.next else None
        return Response(as_csv(columns, page.rows), headers=headers, media_type="text/csv")


class Listing(Paging, RunFilter):
    pass


class Grouping(Listing):
    by: str | None = Field(default=None, description="What to sum by, with commas between.")


class PagedCutoffs(Paging, Cutoffs):
    pass


async def _cutoff(given: Annotated[Cutoffs, Query()]) -> Cutoff:
    return given.cutoff


AtCutoff = Annotated[Cutoff, Depends(_cutoff)]


class Body:
    """A dependency that reads a JSON body. FastAPI's own would read it before the token is checked."""

    def __init__(self, model: type[BaseModel], required: bool = True) -> None:
        self.model = model
        self.required = required

    async def __call__(self, request: Request) -> BaseModel | None:
        body = await request.body()
        return validated(self.model, parse_json(body), "The body") if body or self.required else None
