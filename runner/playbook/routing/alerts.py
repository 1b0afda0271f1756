"""Matching an alert with playbooks: by its name, its rule's expression and its labels, and only then by its text."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ....domain.text import normalize
from ....providers import promql
from ...agents import Survey
from ..spec import SERVICES, Playbook
from ..telemetry import FAMILIES, expand
from .candidates import Candidate, Option
from .instances import Instance
from .naming import find_hinted, find_labelled, find_named
from .report import Report
from .tickets import match_front_doors, match_other_signals

_SAME_SIGNAL = 0.5
_MAX_RECORDING_RULES = 4
_FAILURE = re.compile(r"^\(?5|error|fail", re.IGNORECASE)
_TIMER_COUNTS = {family.requests: f"{family.timer}_count" for family in FAMILIES}
"""A family's counter of requests says the same as its timer's count."""
_PROBE_WORDS = ("probe", "blackbox", "uptime", "synthetic")
_SCRAPE_LABELS = frozenset({"job", "instance", "pod", "container", "node", "host"})
"""Nearly every series has these, so they alone do not tell what an alert is about."""


class _Fit(NamedTuple):
    """How well a playbook fits an alert. The earlier field weighs more."""

    is_listed: bool
    rule_likeness: float
    is_in_name: bool
    is_known: bool
    is_in_text: bool
    has_own_word: bool
    names_unknown_instance: bool
    """An alert about a service that the metrics lack is a gap, and no reason to read a server that it never names."""
    has_data: bool
    shared_labels: int
    name_words: int
    text_words: int


async def read_rule(report: Report, providers: Sequence[str], survey: Survey) -> set[str]:
    """List what the alert's rule reads, looking through the recording rules that it uses."""
    for provider in providers if report.alert_name else ():
        if expressions := await survey.expressions(provider, report.alert_name):
            recorded = sorted(name for name in _list_features(expressions) if ":" in name)
            for name in recorded[:_MAX_RECORDING_RULES]:
                expressions += await survey.expressions(provider, name)
            return {feature for feature in _list_features(expressions) if ":" not in feature}
    return set()


def may_fit(playbook: Playbook, report: Report, rule: set[str]) -> bool:
    """Whether it is worth listing the playbook's instances."""
    is_worded = report.count_in_text([*playbook.words, *playbook.vague_words]) > 0
    return (
        _is_listed(playbook, report)
        or _compare_rule(playbook, rule) > 0
        or is_worded
        or _has_own_label(playbook, report)
        or (playbook.instances == SERVICES and _is_from_probe(report))
    )


def match_alert(report: Report, options: Sequence[Option], rule: set[str]) -> list[Candidate]:
    """Choose the candidates that fit best. An alert says what is wrong, and only that is diagnosed."""
    fits = [fit for option in options for fit in _fit_option(option, report, rule)]
    best = max((fit for fit, _ in fits), default=None)
    chosen = [candidate for fit, candidate in fits if fit == best]
    readable = [one for one in chosen if one.is_known or (one.instance is None and one.option.instances)]
    if _is_from_probe(report) and all(one.option.playbook.instances == SERVICES for one in chosen):
        named = [one for one in chosen if one.is_known]
        # A probe sees a failure from outside, and cannot tell which of the service's signals shows it.
        readable = named + match_other_signals(options, named) or match_front_doors(report, options)
    return readable or chosen[:1]


def _is_from_probe(report: Report) -> bool:
    return report.count_in_alert_name(_PROBE_WORDS) > 0 or "blackbox" in report.labels.get("job", "")


def _may_be_meant(option: Option, report: Report) -> bool:
    """A word such as "hot" does not point to a kind of server that the provider lacks, and the alert never mentions."""
    playbook = option.playbook
    is_mentioned = report.count_in_text([playbook.component]) > 0 or _has_own_label(playbook, report)
    return bool(option.instances) or is_mentioned or not playbook.general


def _fit_option(option: Option, report: Report, rule: set[str]) -> Iterable[tuple[_Fit, Candidate]]:
    playbook = option.playbook
    is_listed, likeness = _is_listed(playbook, report), _compare_rule(playbook, rule)
    name_words = report.count_in_alert_name([*playbook.words, *playbook.vague_words])
    text_words = report.count_in_text(playbook.words)
    for instance in _find_instances(option, report) or [None]:
        is_known = bool(instance and instance.rows)
        may_go_by_text = is_known or (instance is None and bool(option.instances))
        is_worded = bool(is_listed or likeness or name_words or (may_go_by_text and text_words))
        if not (is_worded or (is_known and _has_own_label(playbook, report))):
            continue
        shared = max((len(row.items() & report.labels.items()) for row in instance.rows), default=0) if instance else 0
        fit = _Fit(
            is_listed=is_listed,
            rule_likeness=likeness,
            is_in_name=name_words > 0 and _may_be_meant(option, report),
            is_known=is_known,
            is_in_text=is_worded,
            has_own_word=report.count_in_alert_name(playbook.words) > 0,
            names_unknown_instance=not is_known and _has_own_label(playbook, report),
            has_data=bool(option.instances),
            shared_labels=shared if is_worded else 0,
            name_words=name_words + report.count_in_alert_name([playbook.component]),
            text_words=text_words,
        )
        yield fit, Candidate(option, instance, guessed=not is_worded)


def _find_instances(option: Option, report: Report) -> list[Instance]:
    """Find what the labels name or, with none that could, what the text does. An unknown name is kept as it is."""
    labelled = _list_labelled(option.playbook, report)
    for value in labelled.values():
        if found := find_labelled(option.instances, value):
            return found
    telling = [value for label, value in labelled.items() if label not in ("job", "container")]
    if not telling:
        return find_named(option.instances, report.text)
    hinted = find_hinted(option.instances, telling[0]) if not option.playbook.general else []
    return hinted or [Instance(telling[0])]


def _list_labelled(playbook: Playbook, report: Report) -> dict[str, str]:
    return {label: report.labels[label] for label in playbook.alert_labels if label in report.labels}


def _is_listed(playbook: Playbook, report: Report) -> bool:
    return normalize(report.alert_name) in map(normalize, playbook.alerts)


def _has_own_label(playbook: Playbook, report: Report) -> bool:
    own = {*(playbook.alert_labels if playbook.general else ()), *playbook.narrow_by} - _SCRAPE_LABELS
    return not own.isdisjoint(report.labels)


def _compare_rule(playbook: Playbook, rule: set[str]) -> float:
    """Give how alike a rule and the playbook's signal are in what they read, or 0 if they are different things."""
    if not rule:
        return 0
    capacity = [playbook.signal.capacity] if playbook.signal.capacity else []
    forms = {expand(template, [family]) for template in playbook.signal.queries for family in FAMILIES}
    signals = [_list_features([form, *extra]) for form in forms for extra in ([], capacity)]
    likeness = max(len(rule & signal) / len(rule | signal) for signal in signals)
    return likeness if likeness >= _SAME_SIGNAL else 0


def _list_features(queries: Sequence[str]) -> set[str]:
    """List the metrics that queries read, and "failures" if they pick out failed requests."""
    features = set()
    for query in queries:
        for selector in promql.selectors(query.replace("$rate", "1m")):
            if selector.metric:
                features.add(re.sub(r"_bucket$", "_sum", _TIMER_COUNTS.get(selector.metric, selector.metric)))
            if any(_FAILURE.search(matcher.value) for matcher in selector.matchers):
                features.add("failures")
    return features
