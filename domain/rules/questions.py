"""Questions ask for an observation, and leave the provider's syntax to the Evidence Agent."""

import re

from ..prefilter import prefilter
from ..steps import Packet, Question
from ..values import excerpt, given
from ..verdict import Violation
from .case import Case, Rules, Violations

rules = Rules()

_DURATION = r"(?:\d{1,20}+(?:ms|[smhdwy])){1,7}+"
_KUBECTL_VERBS = (
    "get|describe|logs|exec|top|apply|delete|edit|scale|rollout|run|create|patch|drain|cordon|uncordon|debug|cp"
    "|port-forward|config|explain|events|label|annotate|auth|attach|wait|set|taint|expose|proxy|cluster-info"
)
_PROVIDER_SYNTAX = re.compile(
    r"""\{\s*+[A-Za-z_][\w.]*+\s*+(?:=~|!~|!=|=)\s*+["'`]"""  # x{a="b"}
    rf"|\[(?<=[A-Za-z0-9_:)}}]\[)\s*+{_DURATION}\s*+(?::\s*+(?:{_DURATION})?\s*+)?\]"  # x[5m]
    r"""|curl(?<![A-Za-z0-9]curl)[ \t]++["']?(?:--?[A-Za-z]|\$|[a-z]++://|localhost\b|[\w-]++(?:\.\w|:\d))"""
    rf"|kubectl[ \t]++(?:--?[A-Za-z]|(?:{_KUBECTL_VERBS})\b)"
)
_may_hold_syntax = prefilter(r"[{\[]|curl|kubectl")


def _syntax_in(path: str, text: str | None) -> Violations:
    if text and _may_hold_syntax(text) and (found := _PROVIDER_SYNTAX.search(text)):
        message = f"{excerpt(text[found.start() :], 40)} is provider syntax. Ask in plain words what to observe."
        yield Violation("question_has_provider_syntax", path, message)


@rules.on(Question)
def question_has_provider_syntax(question: Question, _: Case) -> Violations:
    yield from _syntax_in("question", question.question)
    yield from _syntax_in("stopCondition", question.stop_condition)


@rules.on(Packet)
def refinement_has_provider_syntax(packet: Packet, _: Case) -> Violations:
    yield from _syntax_in("evidenceRefinement.question", packet.evidence_refinement.question)
    yield from _syntax_in("evidenceRefinement.stopCondition", packet.evidence_refinement.stop_condition)


@rules.on(Packet)
def refinement_invalid(packet: Packet, _: Case) -> Violations:
    refinement = packet.evidence_refinement
    if {given(refinement.question), given(refinement.stop_condition)} != {refinement.required}:
        message = "Give both `question` and `stopCondition` when `required` is true, and neither when it is false."
        yield Violation("refinement_invalid", "evidenceRefinement", message)


@rules.on(Packet)
def refinement_repeats_question(packet: Packet, case: Case) -> Violations:
    question = _letters(packet.evidence_refinement.question or "")
    if question and any(question == _letters(earlier["question"]) for earlier in case.scenario.questions):
        message = "This question was asked before. Ask a new one, or set `required` to false."
        yield Violation("refinement_repeats_question", "evidenceRefinement.question", message)


def _letters(text: str) -> str:
    return "".join(text.casefold().split())
