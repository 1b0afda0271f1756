"""The forms of an entity's name, and which series or rows of a report are that entity's own."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

Labels = Mapping[str, str]

# Kubernetes makes its random suffixes with no vowels.
POD = re.compile(r"(?P<group>.+?)(?:-(?P<template>[b-df-hj-np-tv-z\d]{8,10}))?-(?P<suffix>[b-df-hj-np-tv-z\d]{5})")
HASH = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{6,}")
_TOKEN = re.compile(r"[a-z\d_](?:[a-z\d_.:-]{0,200}[a-z\d_])?")
_PORT = re.compile(r":\d+$")
_DIGITS = re.compile(r"\d+")
_ENTITY_KEY = re.compile(
    r"(?:^|[_.])(?:pod|instance|host|hostname|node|service|component|container|digest|server|client|deployment|app"
    r"|workload|store|database|queue|topic|device)(?:_?name|_?id)?$|^name$",
    re.IGNORECASE,
)
_SHORTEST_DIGEST = 8
_PORTS_APART = 10
_LONGEST_NAME = 200


@lru_cache(maxsize=1024)
def is_entity_key(key: str) -> bool:
    return _ENTITY_KEY.search(key[-40:]) is not None


@lru_cache(maxsize=8192)
def short_forms(name: str) -> frozenset[str]:
    """A name and its usual short forms: `tikv-2` for `tikv-2.peer.svc:20160`, a pod's suffix, a digest's start."""
    host = _PORT.sub("", name.rpartition("/")[2] or name)
    forms = {name, host}
    if not host[:1].isdigit():
        forms.add(host.partition(".")[0])
    if pod := POD.fullmatch(host):
        forms.add(pod["suffix"])
    if HASH.fullmatch(host):
        forms.add(host[:_SHORTEST_DIGEST])
    return frozenset(forms - {""})


@lru_cache(maxsize=8192)
def family_of(name: str) -> str:
    """What a name shares with its siblings: `cart` for a pod of that deployment, `tikv-#` for `tikv-2`."""
    host = _PORT.sub("", name.rpartition("/")[2])
    if host[:1].isdigit():
        return _DIGITS.sub("#", host)
    host = host.partition(".")[0]
    pod = POD.fullmatch(host)
    return pod["group"] if pod else _DIGITS.sub("#", host)


def names_in(text: str) -> frozenset[str]:
    """Every token of a text that could name an entity, with its short forms."""
    return frozenset(form for token in _TOKEN.findall(text.lower()) for form in forms_of(token))


def forms_of(name: str) -> frozenset[str]:
    return short_forms(name[:_LONGEST_NAME].lower())


def same_name(one: str, other: str) -> bool:
    """Whether one is the other, a short form of it, or another port of the same server."""
    if one.lower() in forms_of(other) or other.lower() in forms_of(one):
        return True
    (host, _, port), (other_host, _, other_port) = one.rpartition(":"), other.rpartition(":")
    return bool(host) and ports_of_one_server(port, other_port) and host.lower() == other_host.lower()


def ports_of_one_server(one: str, other: str) -> bool:
    """A server has its metrics on another port than its service. Servers that share a host count their ports up."""
    return bool(re.fullmatch(r"\d{1,5}:\d{1,5}", f"{one}:{other}")) and abs(int(one) - int(other)) >= _PORTS_APART


@dataclass(frozen=True)
class Subject:
    """What a sentence is about: the names in it, and for a claim its entity."""

    names: frozenset[str] = frozenset()
    instance: str = ""
    component: str = ""


class Members:
    """The series or the rows of a report, by the names in their labels."""

    def __init__(self, members: Sequence[Labels]) -> None:
        self._members = members

    def own(self, subject: Subject) -> list[int] | None:
        """Give the positions of those that are about a subject. None if their labels do not tell."""
        named = {at for name in subject.names for at in self._by_telling_name.get(name, ())}
        claimed = self._claimed(subject) if subject.instance or subject.component else None
        if claimed is None:
            return sorted(named | self._other_workloads(subject, named)) if named else None
        # A name beside the claim's entity narrows it, as a digest does, or adds to it, as a neighbour does.
        return sorted(named if named and named <= claimed else named | claimed)

    def _other_workloads(self, subject: Subject, named: set[int]) -> set[int]:
        """Find the pods of a workload that a sentence names beside a pod of another, as `postgres` for `postgres-0`."""
        workloads = (self._by_workload.get(name, ()) for name in subject.names)
        return {at for pods in workloads if named.isdisjoint(pods) for at in pods}

    def _claimed(self, subject: Subject) -> set[int] | None:
        if subject.instance:
            exact = self._where(lambda value: value == subject.instance)
            if own := exact or self._where(lambda value: same_name(value, subject.instance)):
                return own
            family = family_of(subject.instance[:_LONGEST_NAME])
            siblings = self._where(lambda value: value != family == family_of(value), is_entity_key)
            if len(siblings) == len(self._members):
                return set()
        exact = self._where(lambda value: same_name(value, subject.component))
        return exact or self._where(lambda value: group_of(value) == subject.component) or None

    def _where(self, value_fits: Callable[[str], bool], key_fits: Callable[[str], bool] = bool) -> set[int]:
        fitting = (
            positions for (key, value), positions in self._by_label.items() if value_fits(value) and key_fits(key)
        )
        return {at for positions in fitting for at in positions}

    @cached_property
    def _by_label(self) -> dict[tuple[str, str], list[int]]:
        positions: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at, labels in enumerate(self._members):
            for key, value in labels.items():
                positions[key, value[:_LONGEST_NAME].lower()].append(at)
        return positions

    @cached_property
    def _by_workload(self) -> dict[str, list[int]]:
        by_workload: dict[str, list[int]] = defaultdict(list)
        for (key, value), positions in self._by_label.items():
            if is_entity_key(key):
                workload = group_of(value)
                for name in {workload, workload.partition("-")[0]}:
                    by_workload[name] += positions
        return by_workload

    @cached_property
    def _by_telling_name(self) -> dict[str, list[int]]:
        """A label that all of several members share tells none of them apart."""
        by_name: dict[str, list[int]] = defaultdict(list)
        for (key, value), positions in self._by_label.items():
            if is_entity_key(key) and not 1 < len(positions) == len(self._members):
                for form in short_forms(value):
                    by_name[form] += positions
        return by_name


def has_label(labels: Labels, name: str) -> bool:
    return any(same_name(value, name) for value in labels.values())


def group_of(value: str) -> str:
    """The workload of a pod or a numbered instance: `tikv` for `tikv-2`."""
    return family_of(value[:_LONGEST_NAME].lower()).removesuffix("-#")
