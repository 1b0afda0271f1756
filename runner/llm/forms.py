"""What a model is asked to write: a step's own schema, less the fields that the runner owns."""

from functools import cache
from types import GenericAlias
from typing import Any

from pydantic import BaseModel, Field, create_model
from pydantic_ai import StructuredDict

from ...domain.contract.steps import STEPS, ScenarioStep
from ...domain.values import Shape
from ..agents import Query

_OWNED = {
    *ScenarioStep.model_fields,
    *("deadline", "attempt", "round", "query_coverage", "acquisition_errors", "artifact_refs"),
}


class Batch(BaseModel):
    queries: list[Query]
    more: bool = Field(default=False, description="Whether to plan another batch once these results are in.")


@cache
def build_form(kind: str) -> Any:
    """It guides the model and checks nothing: the ledger judges the draft, and keeps it even if it is malformed."""
    if kind == "routes":
        routes: Any = GenericAlias(list, _keep_authored_fields("route"))
        return _loosen(create_model("Routes", routes=routes))
    return _loosen(_keep_authored_fields(kind))


def _keep_authored_fields(kind: str) -> Any:
    owned = _OWNED | {"time_window"} if kind == "handoff" else _OWNED
    fields: Any = {name: (one.annotation, one) for name, one in STEPS[kind].model_fields.items() if name not in owned}
    if kind == "route":
        fields["more_providers"] = (list[str], Field(default_factory=list))
    return create_model(kind.capitalize(), __base__=Shape, **fields)


def _loosen(model: type[BaseModel]) -> Any:
    return StructuredDict(_make_portable(model.model_json_schema()), name=model.__name__)


def _make_portable(schema: Any) -> Any:
    """Servers that compile a schema into a grammar refuse open patterns and long bounded lists."""
    if isinstance(schema, dict):
        kept = {
            key: _make_portable(value) for key, value in schema.items() if key not in ("pattern", "maxItems", "title")
        }
        return kept | {"minLength": 1} if "pattern" in schema else kept
    return [_make_portable(item) for item in schema] if isinstance(schema, list) else schema
