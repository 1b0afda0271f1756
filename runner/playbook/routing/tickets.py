"""Matching a ticket with playbooks, by its words and by the instances that it names."""

from collections.abc import Sequence

from ..spec import SERVICES
from .candidates import Candidate, Option
from .instances import Instance
from .naming import find_hinted, find_named, find_unknown_host
from .report import Report


def match_ticket(report: Report, options: Sequence[Option]) -> list[Candidate]:
    """List the candidates, the likeliest first. Nothing that the ticket does not name is read for a vague word."""
    main = report.without_asides()
    options = sorted(options, key=lambda option: -_count_words(option, report))
    for text in (main, report):
        if named := _match_named(text, options):
            return named + _match_subjects(text, options, named) + _match_other_signals(options, named)
    if hinted := _match_hinted(report, options):
        return hinted
    if unworded := _match_unworded(report, options):
        return _match_subjects(report, options, []) + unworded
    return _match_unnamed(report, options)


def _count_words(option: Option, report: Report) -> int:
    playbook = option.playbook
    return report.count_in_text([playbook.component, *playbook.words, *playbook.vague_words])


def _match_named(report: Report, options: Sequence[Option]) -> list[Candidate]:
    """The ticket names both an instance and the playbook's symptom."""
    return [
        Candidate(option, instance)
        for option in options
        if report.count_in_text([*option.playbook.words, *option.playbook.vague_words])
        for instance in find_named(option.instances, report.text)
    ]


def _match_subjects(report: Report, options: Sequence[Option], taken: Sequence[Candidate]) -> list[Candidate]:
    """It speaks of a kind of thing, such as a certificate, and names something else."""
    candidates = []
    for option in options:
        is_taken = any(candidate.option.playbook is option.playbook for candidate in taken)
        is_subject = not (option.playbook.general or option.playbook.is_by_workload)
        if is_subject and not is_taken and option.instances and report.count_in_text(option.playbook.words):
            candidates.append(_hint_or_leave_open(option, report))
    return candidates


def _match_other_signals(options: Sequence[Option], named: Sequence[Candidate]) -> list[Candidate]:
    """People call a service slow that fails, and down that is slow, so its other signals are read too."""
    services = [one.instance for one in named if one.instance and one.option.playbook.instances == SERVICES]
    return [
        Candidate(option, option.listed.instances[service.name], guessed=True)
        for service in services
        for option in options
        if option.playbook.instances == SERVICES and service.name in option.listed.instances
    ]


def _match_hinted(report: Report, options: Sequence[Option]) -> list[Candidate]:
    """It names the symptom, and a service by a part of its name."""
    services = [option for option in options if option.playbook.instances == SERVICES]
    worded = [option for option in services if report.count_in_text(option.playbook.words)]
    return [one for option in worded if (one := _hint_or_leave_open(option, report)).instance]


def _match_unworded(report: Report, options: Sequence[Option]) -> list[Candidate]:
    """It names an instance, but none of its symptoms."""
    general = [option for option in options if option.playbook.general]
    general.sort(key=lambda option: option.playbook.instances != SERVICES)
    return [
        Candidate(option, instance, guessed=True)
        for option in general
        for instance in find_named(option.instances, report.text)
    ]


def _match_unnamed(report: Report, options: Sequence[Option]) -> list[Candidate]:
    """It names a symptom, but no known instance. With no data for it, one scenario records the gap."""
    worded = [option for option in options if report.count_in_text(option.playbook.words)]
    with_data = [option for option in worded if option.instances]
    if host := find_unknown_host(report.text):
        on_hosts = [option for option in with_data or worded if option.playbook.instance_label == "instance"]
        if on_hosts:
            return [Candidate(on_hosts[0], Instance(host))]
    return [_hint_or_leave_open(option, report) for option in with_data or worded[:1]]


def _hint_or_leave_open(option: Option, report: Report) -> Candidate:
    if hinted := find_hinted(option.instances, report.text):
        return Candidate(option, hinted[0], ambiguity=f"Whether the report means {hinted[0].name}.")
    return Candidate(option)
