"""The contract's rules, one file for each of its groups."""

from ..contract.steps import STEPS, Step
from . import decisions, ending, evidence, questions, scope
from .case import Rule

_GROUPS = (scope.rules, questions.rules, evidence.rules, decisions.rules, ending.rules)

CONTENT_RULES: dict[type[Step], list[Rule]] = {
    shape: [rule for group in _GROUPS for rule in group.by_step.get(shape, ())] for shape in STEPS.values()
}
