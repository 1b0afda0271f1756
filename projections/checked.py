"""What `check` finds: each step's verdict, each run, and the totals by model and build."""

from collections import Counter, defaultdict
from typing import NamedTuple

from typing_extensions import TypedDict

from ..domain.contract.intake import Submission, step_type, text_field
from ..domain.contract.policy import Policy
from ..domain.contract.verdict import Verdict
from ..domain.decide import RunInMemory
from ..domain.errors import UserError
from ..domain.run.state import Diagnosis
from ..domain.values import Json
from .receipts.conclusion import summarize_receipts
from .run_view import run_view


class CheckedStep(NamedTuple):
    where: str
    run: str
    type: str
    verdict: Verdict


class Totals(TypedDict):
    """The runs of one model and build, by the support of their latest answer."""

    model: str | None
    build: str | None
    runs: int
    supported: int
    unsupported: int
    unchecked: int
    unanswered: int
    rejected: int
    """Steps."""


class Checked:
    """Judges the steps of any number of runs in memory, and keeps their verdicts."""

    def __init__(self, policy: Policy) -> None:
        self.steps: list[CheckedStep] = []
        self.runs: dict[str, RunInMemory] = defaultdict(lambda: RunInMemory(policy))
        self.refusals: list[str] = []
        """Why steps could not be judged."""
        self._models: dict[str, str] = {}

    def judge(self, where: str, submission: Submission | UserError) -> None:
        if isinstance(submission, UserError):
            self.refusals.append(str(submission))
            return
        try:
            verdict = self.runs[submission.run].judge(submission).verdict
        except UserError as error:
            self.refusals.append(f"{where}: {error}")
            return
        self.steps.append(CheckedStep(where, submission.run, step_type(submission.step), verdict))
        if model := text_field(submission.step.get("producer"), "model"):
            self._models[submission.run] = model

    def passes(self, strict: bool) -> bool:
        """Whether no step was rejected and, if `strict`, each run without scenarios ends in an answer beyond doubt."""
        conversations = (run.diagnosis for run in self.runs.values() if not run.diagnosis.scenarios)
        if strict and not all(map(_ends_beyond_doubt, conversations)):
            return False
        return all(step.verdict.accepted for step in self.steps)

    def sum_up(self) -> list[Totals]:
        groups: dict[tuple[str | None, str | None], list[Diagnosis]] = defaultdict(list)
        for name, run in self.runs.items():
            start = run.diagnosis.run.start
            groups[self._models.get(name), start.get("build") if start else None].append(run.diagnosis)
        in_order = sorted(groups, key=lambda names: [name or "" for name in names])
        return [_sum_runs(model, build, groups[model, build]) for model, build in in_order]

    def as_json(self) -> Json:
        return {
            "verdicts": [step.verdict.as_json() for step in self.steps],
            "runs": [run_view(run.diagnosis) for run in self.runs.values()],
            "summary": self.sum_up(),
        }


def support_of(diagnosis: Diagnosis) -> str | None:
    """Tells how far the evidence supports the run's latest answer. None if it has no answer."""
    return diagnosis.run.answer["support"] if diagnosis.run.answer else None


def _sum_runs(model: str | None, build: str | None, runs: list[Diagnosis]) -> Totals:
    supports = Counter(map(support_of, runs))
    return Totals(
        model=model,
        build=build,
        runs=len(runs),
        supported=supports["supported"],
        unsupported=supports["unsupported"],
        unchecked=supports["unchecked"],
        unanswered=supports[None],
        rejected=sum(len(run.rejections) for run in runs),
    )


def _ends_beyond_doubt(diagnosis: Diagnosis) -> bool:
    """Whether a run ends in a supported answer that has no doubtful specific."""
    is_supported = support_of(diagnosis) == "supported" and diagnosis.run.is_finished
    return is_supported and summarize_receipts(diagnosis)["tally"]["doubtful"] == 0
