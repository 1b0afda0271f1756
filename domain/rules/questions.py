"""Questions ask for an observation, and leave the provider's syntax to the Evidence Agent."""

import re

from ..contract.steps import Packet, Question
from ..contract.verdict import Violation
from ..text import excerpt, has_text, prefilter
from .case import Case, Violations

_DURATION = r"(?:(?:\d{1,20}+(?:ms|[smhdwy])){1,7}+|\$\{?\w{1,40}+\}?)"
_RANGE = rf"\s*+{_DURATION}\s*+(?::\s*+(?:{_DURATION})?\s*+)?\]"
_KUBECTL_VERBS = (
    "get|describe|logs|exec|top|apply|delete|edit|scale|rollout|run|create|patch|drain|cordon|uncordon|debug|cp"
    "|port-forward|config|explain|events|label|annotate|auth|attach|wait|set|taint|expose|proxy|cluster-info"
    "|diff|replace|autoscale|api-resources"
)
_HOST = r"localhost\b|[A-Za-z][\w-]*+(?:\.\w|:\d|/api\b|/metrics\b)|\d{1,3}(?:\.\d{1,3}){3}"
_PROVIDER_SYNTAX = re.compile(
    r"""\{\s*+[A-Za-z_][\w.]*+\s*+(?:=~|!~|!=|=)\s*+["'`]"""  # x{a="b"}
    rf"|\[(?<=[A-Za-z0-9_:)}}]\[){_RANGE}|\((?<=\w\()[\w:]++ ++\[{_RANGE}"  # x[5m], rate(x [5m])
    rf"""|[Cc]url(?<![A-Za-z0-9].url)[ \t]++(?:\\\s++)?["']?(?:--?[A-Za-z]|\$|[a-z]++://|{_HOST})"""
    rf"|[Kk]ubectl(?<![Ww]as .ubectl)[ \t]++(?:\\\s++)?(?:--?[A-Za-z]|(?:{_KUBECTL_VERBS})\b)"
)
_QUOTED_SQL = re.compile(
    "|".join(
        rf"{mark}(?:select|insert|update|delete|replace)\s(?=[^{mark}]*?\b(?:from|set|into)\b)[^{mark}]*+{mark}"
        for mark in '`"'
    ),
    re.IGNORECASE,
)
_may_hold_syntax = prefilter(r"[{\[]|curl|kubectl")


def _syntax_in(path: str, text: str | None) -> Violations:
    if text and _may_hold_syntax(text) and (found := _PROVIDER_SYNTAX.search(_QUOTED_SQL.sub(" ", text))):
        shown = excerpt(found.string[found.start() :], 40)
        message = f"{shown} is provider syntax. Ask in plain words what to observe."
        yield Violation("question_has_provider_syntax", path, message)


def question_has_provider_syntax(question: Question, _: Case) -> Violations:
    yield from _syntax_in("question", question.question)
    yield from _syntax_in("stopCondition", question.stop_condition)


def refinement_has_provider_syntax(packet: Packet, _: Case) -> Violations:
    yield from _syntax_in("evidenceRefinement.question", packet.evidence_refinement.question)
    yield from _syntax_in("evidenceRefinement.stopCondition", packet.evidence_refinement.stop_condition)


def refinement_invalid(packet: Packet, _: Case) -> Violations:
    refinement = packet.evidence_refinement
    if {has_text(refinement.question), has_text(refinement.stop_condition)} != {refinement.required}:
        message = "Give both `question` and `stopCondition` when `required` is true, and neither when it is false."
        yield Violation("refinement_invalid", "evidenceRefinement", message)


def refinement_repeats_question(packet: Packet, case: Case) -> Violations:
    question = _letters(packet.evidence_refinement.question or "")
    if question and any(question == _letters(earlier["question"]) for earlier in case.scenario.questions):
        message = "This question was asked before. Ask a new one, or set `required` to false."
        yield Violation("refinement_repeats_question", "evidenceRefinement.question", message)


def _letters(text: str) -> str:
    return "".join(text.casefold().split())
