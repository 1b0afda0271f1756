"""The forms of an entity's name, and which series or rows of a report are that entity's own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

Labels = Mapping[str, str]

# Kubernetes makes its random suffixes with no vowels.
POD = re.compile(r"(?P<group>.+?)(?:-(?P<template>[b-df-hj-np-tv-z\d]{8,10}))?-(?P<suffix>[b-df-hj-np-tv-z\d]{5})")
HASH = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{6,}")
_TOKEN = re.compile(r"[a-z\d_](?:[a-z\d_.:-]{0,200}[a-z\d_])?")
_DIGITS = re.compile(r"\d+")
_ENTITY_KEY = re.compile(
    r"(?:^|[_.])(?:pod|instance|host|hostname|node|service|component|container|digest|server|client|deployment|app"
    r"|workload|store|database|queue|topic|device)(?:_?name|_?id)?$|^name$",
    re.IGNORECASE,
)
_SHORTEST_DIGEST = 8
_LONGEST_NAME = 200


def is_entity_key(key: str) -> bool:
    return _ENTITY_KEY.search(key[-40:]) is not None


@lru_cache(maxsize=8192)
def short_forms(name: str) -> frozenset[str]:
    """A name and its usual short forms: `tikv-2` for `tikv-2.peer.svc:20160`, a pod's suffix, a digest's start."""
    host = re.sub(r":\d+$", "", name.rpartition("/")[2] or name)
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
    host = re.sub(r":\d+$", "", name.rpartition("/")[2])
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
    """Whether one is the other or a short form of it. Two ports of a host are two entities."""
    return one.lower() in forms_of(other) or other.lower() in forms_of(one)


@dataclass(frozen=True)
class Subject:
    """What a sentence is about: the names in it, and for a claim its entity."""

    names: frozenset[str] = frozenset()
    instance: str = ""
    component: str = ""

    def own(self, members: Sequence[Labels]) -> list[int] | None:
        """Pick the members of a report that are about this subject. None if their labels do not tell."""
        values = _telling_values(members)
        picked = self._named(values)
        claimed = self._claimed(members)
        if claimed is None:
            return picked or None
        # A name beside the claim's entity narrows it, as a digest does, or adds to it, as a neighbour does.
        return picked if picked and set(picked) <= set(claimed) else sorted({*claimed, *picked})

    def _named(self, values: Sequence[Iterable[str]]) -> list[int]:
        return [at for at, own in enumerate(values) if any(self.names & forms_of(value) for value in own)]

    def _claimed(self, members: Sequence[Labels]) -> list[int] | None:
        if self.instance:
            if own := [at for at, labels in enumerate(members) if has_label(labels, self.instance)]:
                return own
            family = family_of(self.instance[:_LONGEST_NAME])
            if members and all(_has_sibling(labels, family) for labels in members):
                return []
        if self.component:
            exact = [at for at, labels in enumerate(members) if has_label(labels, self.component)]
            return exact or [at for at, labels in enumerate(members) if _in_group(labels, self.component)] or None
        return None


def has_label(labels: Labels, name: str) -> bool:
    return any(same_name(value, name) for value in labels.values())


def group_of(value: str) -> str:
    """The workload of a pod or a numbered instance: `tikv` for `tikv-2`."""
    return family_of(value[:_LONGEST_NAME].lower()).removesuffix("-#")


def _in_group(labels: Labels, component: str) -> bool:
    return any(group_of(value) == component for value in labels.values())


def _has_sibling(labels: Labels, family: str) -> bool:
    values = (value[:_LONGEST_NAME].lower() for key, value in labels.items() if is_entity_key(key))
    return any(value != family and family_of(value) == family for value in values)


def _telling_values(members: Sequence[Labels]) -> list[list[str]]:
    """Give each member's entity labels, less those that all of several members share."""
    shared = set.intersection(*(set(labels.items()) for labels in members)) if len(members) > 1 else set()
    keys = {key for key in {key for labels in members for key in labels} if is_entity_key(key)}
    return [[value for key, value in one.items() if key in keys and (key, value) not in shared] for one in members]
