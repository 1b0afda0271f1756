"""The shape stage: fields, types and the handoff's size."""

from collections.abc import Mapping

import orjson
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..contract.intake import Submission, step_type
from ..contract.packet import DECISION_FIELDS
from ..contract.policy import Policy
from ..contract.steps import STEPS, Handoff, ProviderError, Step
from ..contract.verdict import MAX_VIOLATIONS, Violation
from ..values import Json

_DIAGNOSIS_FIELDS = DECISION_FIELDS | {"identity", "causality", "risk", "transactionShape", "execution"}
_REPAIRS = {
    "missing": "This field is required. Add it.",
    "extra_forbidden": "This field is unknown. Remove it, or move it into the step's `meta`.",
    "string_pattern_mismatch": "This text must not be blank. Give it a value.",
    "model_type": "Input should be a JSON object.",
}


def parse_step(submission: Submission, policy: Policy, shapes: Mapping[str, type[Step]]) -> Step | list[Violation]:
    """Gives the typed step, or why it has none of the ruleset's shapes."""
    kind = step_type(submission.step)
    shape = shapes.get(kind)
    if shape is None:
        later = f"Ruleset {policy.rules}, which this run is under, has no `{kind}` step. " if kind in STEPS else ""
        return [Violation("schema_invalid", "type", f"{later}Set `type` to one of: {', '.join(shapes)}.")]
    violations = []
    if shape is Handoff and (size := len(orjson.dumps(submission.step))) > policy.max_handoff_bytes:
        message = (
            f"The handoff has {size:,} bytes, over the limit of {policy.max_handoff_bytes:,}. "
            "Keep the facts short, and put the data in a query's report."
        )
        violations.append(Violation("handoff_too_large", "", message))
    try:
        step = shape.model_validate(submission.step)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False, include_context=False)
        return violations + [_explain_problem(shape, problem) for problem in problems[:MAX_VIOLATIONS]]
    return violations or step


def _explain_problem(shape: type[Step], problem: ErrorDetails) -> Violation:
    """Turns one of pydantic's errors into a violation that names the field and its repair."""
    where = problem["loc"]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in where).removeprefix(".")
    if shape is Handoff and len(where) == 1 and where[0] in _DIAGNOSIS_FIELDS:
        message = "A handoff is neutral evidence. Remove this field; only the packet may classify."
        return Violation("handoff_carries_diagnosis", path, message)
    reason = problem["msg"].removeprefix("Value error, ")
    return Violation("schema_invalid", path, _REPAIRS.get(problem["type"]) or f"{reason[0].upper()}{reason[1:]}.")


def well_formed_errors(handoff: Json) -> list[Json]:
    """Lists the acquisition errors that can be kept from a handoff that is rejected."""
    listed = handoff.get("acquisitionErrors")
    return [error for error in listed if _is_error(error)] if isinstance(listed, list) else []


def _is_error(error: object) -> bool:
    try:
        ProviderError.model_validate(error)
    except ValidationError:
        return False
    return True
