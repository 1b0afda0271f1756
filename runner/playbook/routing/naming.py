"""Which instances a text names."""

import re
from collections.abc import Callable, Collection, Iterable

from ....domain.text import normalize
from ...execution.names import host_of, workload_of
from .instances import Instance

_HOST_LIKE = r"\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|[a-z][a-z0-9]*(?:[-_.][a-z0-9]+)+(?::\d+)?|[a-z]{2,}\d+"
_MENTIONED_HOST = re.compile(
    rf"(?:\b(?:on|of|host|node|server|instance|machine|vm)[ :]+|^(?:summary: )?)[`'\"]?(?P<name>{_HOST_LIKE})(?![\w-])",
    re.MULTILINE,
)
_COMMON_WORDS = frozenset({"api", "app", "cg", "consumer", "group", "kafka", "prod", "service", "svc", "the", "worker"})
_CONSUMING_WORDS = ("worker", "consumer", "processor")


def find_named(instances: Collection[Instance], text: str) -> list[Instance]:
    """Find the instances that a text names, in its order: in full or, failing that, by host or by its first part."""
    text = normalize(text)
    for shorten in (str, host_of, first_dns_label):
        if found := _search(instances, text, lambda one, shorten=shorten: map(shorten, (one.name, *one.aliases))):
            return found
    return []


def find_labelled(instances: Collection[Instance], value: str) -> list[Instance]:
    """Find the instances that a label's value names. An instance's own name comes before another's alias."""
    own = [one for one in instances if normalize(one.name) == normalize(value)]
    return own or find_named(instances, value) or find_named(instances, workload_of(value))


def find_hinted(instances: Collection[Instance], text: str) -> list[Instance]:
    """Find the one instance whose name begins with a word of the text, as `checkout-api` does with "checkout"."""

    def spell(instance: Instance) -> Iterable[str]:
        stem = next(iter(_split_words(instance.name)), "")
        return (stem, f"{stem}s") if len(stem) > 2 else ()

    found = _search(instances, normalize(text), spell)
    return found if len(found) == 1 else []


def find_unknown_host(text: str) -> str | None:
    """Find what looks like a host's name, in a text that names no known instance."""
    names = (found["name"] for found in _MENTIONED_HOST.finditer(normalize(text)))
    return next((name for name in names if re.search(r"\d|\..+\.", name)), None)


def find_workload_named_like(name: str, workloads: Collection[str]) -> str | None:
    """Find the one workload that shares most words with a name, as `billing-worker` does with `billing-group`."""
    words = set(_split_words(name))

    def rank(workload: str) -> tuple[bool, int, bool]:
        shared = len(words.intersection(_split_words(workload)))
        return workload == name, shared, bool(shared) and any(word in workload for word in _CONSUMING_WORDS)

    best = max(map(rank, workloads), default=None)
    alike = [workload for workload in workloads if rank(workload) == best and any(best or ())]
    return alike[0] if len(alike) == 1 else None


def first_dns_label(name: str) -> str:
    """Shorten a host's name. An address stays whole."""
    return re.sub(r"^([^.]*[a-zA-Z][^.]*)\..*", r"\1", host_of(name))


def _split_words(name: str) -> list[str]:
    words = (word.removesuffix("s") for word in re.split(r"[^a-z0-9]+", normalize(host_of(name))))
    return [word for word in words if word and word not in _COMMON_WORDS and not word.isdigit()]


def _search(instances: Collection[Instance], text: str, spell: Callable[[Instance], Iterable[str]]) -> list[Instance]:
    positions: dict[str, int] = {}
    for instance in instances:
        spellings = [re.escape(name) for name in map(normalize, spell(instance)) if name and name in text]
        pattern = rf"(?<![a-z0-9_.-])(?:{'|'.join(spellings)})(?![a-z0-9_]|[.-][a-z0-9])"
        if spellings and (found := re.search(pattern, text)):
            positions[instance.name] = found.start()
    return sorted((one for one in instances if one.name in positions), key=lambda one: positions[one.name])
