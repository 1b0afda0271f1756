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
    if any(_count_words(option, main) for option in options):
        report = main
    options = sorted(options, key=lambda option: -_count_words(option, report, option.playbook.component))
    if named := _match_named(report, options) or _match_hinted(report, options):
        return named + _match_subjects(report, options, named) + match_other_signals(options, named)
    if unworded := _match_unworded(report, options):
        return _match_subjects(report, options, []) + unworded
    return _match_unnamed(report, options)


def _count_words(option: Option, report: Report, *more: str) -> int:
    return report.count_in_text([*option.playbook.words, *option.playbook.vague_words, *more])


def _match_named(report: Report, options: Sequence[Option]) -> list[Candidate]:
    """The ticket names both an instance and the playbook's symptom."""
    return [
        Candidate(option, instance)
        for option in options
        if _count_words(option, report)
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


def match_other_signals(options: Sequence[Option], named: Sequence[Candidate]) -> list[Candidate]:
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
        on_hosts = [option for option in with_data or worded if option.playbook.is_of_servers]
        if on_hosts:
            return [Candidate(on_hosts[0], Instance(host))]
    others = [option for option in with_data if option.playbook.instances != SERVICES]
    candidates = [*match_front_doors(report, options), *(_hint_or_leave_open(option, report) for option in others)]
    return candidates or [Candidate(option) for option in worded[:1]]


def match_front_doors(report: Report, options: Sequence[Option]) -> list[Candidate]:
    """Start where users' requests come in, for a ticket such as "The site is down". With no such place, read all."""
    services = [option for option in options if option.playbook.instances == SERVICES and option.instances]
    if not any(_count_words(option, report) for option in services):
        return []
    candidates = []
    for option in services:
        doors = option.listed.front_doors
        candidates += (
            [Candidate(option, door, hinted=True) for door in doors] if len(doors) == 1 else [Candidate(option)]
        )
    return candidates


def _hint_or_leave_open(option: Option, report: Report) -> Candidate:
    if hinted := find_hinted(option.instances, report.text):
        return Candidate(option, hinted[0], hinted=True)
    return Candidate(option)
