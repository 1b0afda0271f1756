"""What a rule is given, and how rules are listed."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from ..contract.packet import Claim, Decision
from ..contract.policy import Policy
from ..contract.steps import Step
from ..contract.verdict import Violation
from ..run.bodies import Bodies
from ..run.state import Diagnosis, Scenario
from .support import Support

Violations = Iterator[Violation]


class Case:
    """A well-shaped step, with the state and the policy that it is judged against."""

    def __init__(self, diagnosis: Diagnosis, step: Step, policy: Policy, at: str | None, bodies: Bodies) -> None:
        self.diagnosis = diagnosis
        self.run = diagnosis.run
        self.step = step
        self.policy = policy
        self.at = at
        self.bodies = bodies

    @property
    def scenario(self) -> Scenario:
        """Only for content rules, which run after the order stage has found the route."""
        return self.diagnosis.scenarios[vars(self.step)["scenario"]]

    @cached_property
    def support(self) -> Support:
        assert isinstance(self.step, Decision)
        return Support(self.scenario, self.step, self.bodies)


Rule = Callable[[Any, Case], Iterable[Violation]]
AnyRule = TypeVar("AnyRule", bound=Rule)


class Rules:
    """One group of rules, by the type of step that they judge."""

    def __init__(self) -> None:
        self.by_step: dict[type[Step], list[Rule]] = {}

    def on(self, *shapes: type[Step]) -> Callable[[AnyRule], AnyRule]:
        def listed(rule: AnyRule) -> AnyRule:
            for shape in shapes:
                self.by_step.setdefault(shape, []).append(rule)
            return rule

        return listed


def claims(decision: Decision) -> Iterator[tuple[str, Claim]]:
    """Each claim with its path."""
    for field, listed in (("observations", decision.observations), ("counterEvidence", decision.counter_evidence)):
        for index, claim in enumerate(listed):
            yield f"{field}[{index}]", claim
