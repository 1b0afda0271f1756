"""What a rule is given."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ..contract.packet import Decision
from ..contract.policy import Policy
from ..contract.steps import ScenarioStep, Step
from ..contract.verdict import Violation
from ..run.bodies import Bodies
from ..run.readings import StepReading
from ..run.state import Diagnosis, Run, Scenario
from .grounding.support import GroundedSupport
from .support import Support

Violations = Iterator[Violation]
S = TypeVar("S", bound=Step)


@dataclass
class Case:
    """A well-shaped step that came in order, with the state and the policy that it is judged against."""

    diagnosis: Diagnosis
    step: Step
    policy: Policy
    bodies: Bodies
    reading: StepReading | None = None
    """None where the ruleset reads nothing of this step."""

    @property
    def run(self) -> Run:
        return self.diagnosis.run

    @property
    def scenario(self) -> Scenario:
        assert isinstance(self.step, ScenarioStep)
        return self.diagnosis.scenarios[self.step.scenario]

    @cached_property
    def support(self) -> Support:
        """How far the evidence supports a packet: by what was read in it, if it was read, and else by its labels."""
        assert isinstance(self.step, Decision)
        if self.reading is None:
            return Support(self.scenario, self.step)
        return GroundedSupport(self.scenario, self.step, self.reading, self.policy)

    @property
    def grounded(self) -> GroundedSupport:
        """The same, for a rule that needs the reading."""
        assert isinstance(self.support, GroundedSupport)
        return self.support


Rule = Callable[[S, Case], Iterable[Violation]]
