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


def _check_for_syntax(path: str, text: str | None) -> Violations:
    """Refuses a text that holds PromQL or a command. Quoted SQL may be what is asked about, so it is passed over."""
    if not text or not _may_hold_syntax(text):
        return
    without_sql = _QUOTED_SQL.sub(" ", text)
    if found := _PROVIDER_SYNTAX.search(without_sql):
        shown = excerpt(without_sql[found.start() :], 40)
        message = f"{shown} is provider syntax. Ask in plain words what to observe."
        yield Violation("question_has_provider_syntax", path, message)


def question_has_provider_syntax(question: Question, _: Case) -> Violations:
    yield from _check_for_syntax("question", question.question)
    yield from _check_for_syntax("stopCondition", question.stop_condition)


def refinement_has_provider_syntax(packet: Packet, _: Case) -> Violations:
    yield from _check_for_syntax("evidenceRefinement.question", packet.evidence_refinement.question)
    yield from _check_for_syntax("evidenceRefinement.stopCondition", packet.evidence_refinement.stop_condition)


def refinement_invalid(packet: Packet, _: Case) -> Violations:
    refinement = packet.evidence_refinement
    texts = (refinement.question, refinement.stop_condition)
    if any(has_text(text) != refinement.required for text in texts):
        message = "Give both `question` and `stopCondition` when `required` is true, and neither when it is false."
        yield Violation("refinement_invalid", "evidenceRefinement", message)


def refinement_repeats_question(packet: Packet, case: Case) -> Violations:
    question = _drop_case_and_space(packet.evidence_refinement.question or "")
    asked_before = (_drop_case_and_space(earlier["question"]) for earlier in case.scenario.questions)
    if question and question in asked_before:
        message = "This question was asked before. Ask a new one, or set `required` to false."
        yield Violation("refinement_repeats_question", "evidenceRefinement.question", message)


def _drop_case_and_space(text: str) -> str:
    return "".join(text.casefold().split())
