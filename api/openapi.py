"""The OpenAPI document: FastAPI's own, plus the steps, the problems and the roles of each route."""

from collections.abc import Iterable

from fastapi import APIRouter, FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from pydantic.json_schema import models_json_schema

from ..domain.contract.steps import STEPS
from ..domain.values import Json
from .access import Allow
from .transport.parameters import Body
from .transport.problems import PROBLEM, Problem

_PROBLEMS = {
    "400": "The request cannot be read.",
    "401": "The token is missing or not valid.",
    "403": "The token's role does not allow this.",
    "404": "There is no such thing.",
    "408": "The body came too slowly.",
    "409": "The current state does not allow this.",
    "410": "The run was erased.",
    "413": "A limit was passed.",
    "429": "The caller is past the rate limit. Send the same again after `Retry-After`.",
    "503": "The store is out of reach or the queue is full. Send the same again after `Retry-After`.",
}
_ONLY_WITH_BODY = ("408", "413")
_STEP_PREFIX = "Step."


def describe_api(app: FastAPI, routers: Iterable[APIRouter]) -> Json:
    """Build the OpenAPI document of an application with these routers."""
    described = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
    schemas = described["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    schemas.update(_describe_steps(), Problem=TypeAdapter(Problem).json_schema())
    described["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
    for route in (route for router in routers for route in router.routes):
        if isinstance(route, APIRoute) and route.path_format in described["paths"]:
            for method in route.methods or ():
                _complete_operation(described["paths"][route.path_format][method.lower()], route, schemas)
    return described


def _describe_steps() -> Json:
    """Give the schema `Step`, and those of each type of step and its parts."""
    template = f"#/components/schemas/{_STEP_PREFIX}{{model}}"
    refs, found = models_json_schema([(shape, "validation") for shape in STEPS.values()], ref_template=template)
    for name, shape in STEPS.items():
        found["$defs"][shape.__name__]["properties"]["type"] = {"type": "string", "const": name}
    parts = {_STEP_PREFIX + name: schema for name, schema in found["$defs"].items()}
    return {"Step": {"oneOf": list(refs.values())}, **parts}


def _complete_operation(operation: Json, route: APIRoute, schemas: Json) -> None:
    """Add what FastAPI cannot see in a route: its roles, the body that it reads itself, and its errors."""
    operation["operationId"] = route.name
    if operation["responses"].get("422", {}).get("description") == "Validation Error":
        del operation["responses"]["422"]
    allowed = [needed.call for needed in route.dependant.dependencies if isinstance(needed.call, Allow)]
    if allowed:
        operation.update({"security": [{"bearer": []}], "x-roles": list(allowed[0].roles)})
    for body in (needed.call for needed in route.dependant.dependencies if isinstance(needed.call, Body)):
        schema = body.model.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(schema.pop("$defs", {}))
        operation["requestBody"] = {"required": body.required, "content": {"application/json": {"schema": schema}}}
    problem = {PROBLEM: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for status in _list_problem_statuses(route, needs_token=bool(allowed)):
        operation["responses"].setdefault(status, {"description": _PROBLEMS[status], "content": problem})


def _list_problem_statuses(route: APIRoute, needs_token: bool) -> list[str]:
    """List the errors that a route can answer with."""
    if "get" not in map(str.lower, route.methods or ()):
        return list(_PROBLEMS)
    if needs_token:
        return [status for status in _PROBLEMS if status not in _ONLY_WITH_BODY]
    return ["503"]


def describe_text(media_type: str) -> dict[int | str, Json]:
    """Describe a reply that is text of this type."""
    return {200: {"content": {media_type: {"schema": {"type": "string"}}}}}
