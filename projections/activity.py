"""Counts what a run's steps did and cost, by model: rejections, answers, tools and usage."""

from collections import Counter
from copy import copy

from ..domain.contract.intake import text_field
from ..domain.run.events import StepEvent, ToolCalled
from ..domain.run.state import Diagnosis
from ..domain.text import normalize
from .entries import USAGE
from .filters import shorten
from .summary_row import AnswerCount, ModelUsage, RejectedSteps, RejectionCount

# Beyond any real figure, and small enough that no sum of a run's usage leaves 64 bits.
_MOST_USAGE = 10**14


class Activity:
    def __init__(self) -> None:
        self.tools: set[str] = set()
        self._usage: dict[str | None, ModelUsage] = {}
        self._rejected: Counter[tuple[tuple[str, ...], str | None, str | None]] = Counter()
        self._answers: Counter[tuple[str | None, str]] = Counter()

    def copy(self) -> "Activity":
        twin = copy(self)
        twin.tools = self.tools.copy()
        twin._usage = {model: total.copy() for model, total in self._usage.items()}
        twin._rejected = self._rejected.copy()
        twin._answers = self._answers.copy()
        return twin

    def count(self, event: StepEvent, after: Diagnosis) -> None:
        """Take in a step. `after` is the state that it led to."""
        model = shorten(text_field(event.step.get("producer"), "model"))
        if event.violations:
            scenario = after.scenarios.get(event.scenario or "")
            provider = scenario and shorten(normalize(scenario.route["provider"]))
            self._rejected[tuple(event.verdict.codes), model, provider] += 1
        if type(event) is ToolCalled:
            self.tools.add(shorten(event.step["tool"]) or "")
        if (answer := after.run.answer) and answer["step"] == after.steps:
            model_of_run = shorten(text_field((after.run.start or {}).get("producer"), "model"))
            self._answers[model or model_of_run, answer["support"]] += 1
        self._count_usage(model, event)

    def _count_usage(self, model: str | None, event: StepEvent) -> None:
        usage = event.step.get("usage")
        if not (model or usage):
            return
        unused = ModelUsage(model=model, steps=0, inputTokens=0, outputTokens=0, costUsd=0, durationMs=0)
        total = self._usage.setdefault(model, unused)
        total["steps"] += 1
        # A rejected step cost tokens too, though its usage may be malformed.
        for field in USAGE if isinstance(usage, dict) else ():
            if type(amount := event.step["usage"].get(field)) in (int, float) and 0 < amount < _MOST_USAGE:
                total[field] += amount

    def list_usage(self) -> list[ModelUsage]:
        return [total.copy() for total in self._usage.values()]

    def list_rejected_steps(self) -> list[RejectedSteps]:
        return [
            RejectedSteps(codes=list(codes), model=model, provider=provider, count=count)
            for (codes, model, provider), count in self._rejected.items()
        ]

    def list_rejections(self) -> list[RejectionCount]:
        by_code: dict[tuple[str, str | None], int] = {}
        for (codes, model, _), count in self._rejected.items():
            for code in codes:
                by_code[code, model] = by_code.get((code, model), 0) + count
        return [RejectionCount(code=code, model=model, count=count) for (code, model), count in by_code.items()]

    def list_answers(self) -> list[AnswerCount]:
        return [AnswerCount(model=model, support=support, count=n) for (model, support), n in self._answers.items()]
