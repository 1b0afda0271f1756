"""Which entities a packet's observed dependencies link."""

from collections import defaultdict
from collections.abc import Iterable

from ..values import EntityName

# No normalized instance is a lone space, so this can stand for "whichever instance".
_ANY = " "


class Links:
    """Chains of paths, each of which leads from one entity to another."""

    def __init__(self, paths: Iterable[tuple[EntityName, EntityName]]) -> None:
        self._paths = set(paths)
        self._leads_to: dict[EntityName, set[EntityName]] = defaultdict(set)
        self._reached: dict[EntityName, set[EntityName]] = {}
        for start, end in self._paths:
            for name in _list_filing_names(start):
                self._leads_to[name].add(end)

    def related(self, one: EntityName, other: EntityName) -> bool:
        """Whether two entities match, or are linked."""
        return one.matches(other) or self.linked(one, other)

    def linked(self, one: EntityName, other: EntityName) -> bool:
        """Whether a chain leads from either entity to the other. Within one component it must be one path."""
        if not self._paths:
            return False
        if one.component == other.component:
            return (one, other) in self._paths or (other, one) in self._paths
        return self._leads(one, other) or self._leads(other, one)

    def _leads(self, start: EntityName, end: EntityName) -> bool:
        if start not in self._reached:
            self._reached[start] = self._reach(start)
        return not self._reached[start].isdisjoint(_list_matching_names(end))

    def _reach(self, start: EntityName) -> set[EntityName]:
        """Finds the names of every end to which a chain leads from `start`."""
        tried: set[EntityName] = set()
        ends: set[EntityName] = set()
        waiting = [start]
        while waiting:
            for name in _list_matching_names(waiting.pop()):
                if name not in tried:
                    tried.add(name)
                    found = self._leads_to.get(name, set()) - ends
                    ends |= found
                    waiting.extend(found)
        return {name for end in ends for name in _list_filing_names(end)}


def _list_filing_names(entity: EntityName) -> tuple[EntityName, EntityName]:
    """Gives the two names under which an entity is filed."""
    return entity, EntityName(entity.component, _ANY)


def _list_matching_names(entity: EntityName) -> tuple[EntityName, ...]:
    """Gives the names under which every entity that matches this one is filed."""
    if entity.instance:
        return entity, EntityName(entity.component, "")
    return (EntityName(entity.component, _ANY),)
