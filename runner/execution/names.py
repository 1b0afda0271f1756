"""The ways in which a label spells one name: with a port, as one of its pods, or as a part of a longer name.

A selector may use these patterns and still stay on its target. None holds a backslash, so they need no escaping.
"""

import re

from ...providers.promql import Matcher

ANY_PORT = "(:[0-9]+)?"
POD_SUFFIX = "(-[a-z0-9]{8,10}-[a-z0-9]{5}|-[0-9]+|-[bcdfghjklmnpqrstvwxz2456789]{5})?"
"""What a Deployment, a StatefulSet or a DaemonSet adds to its name to name a pod."""
NAMESPACE_PREFIX = "(.+/)?"
CLUSTER_DOMAIN = "([.][^.]+[.]svc.*)?"
WORDS_BEFORE = "(.*[-./])?"
WORDS_AFTER = "([-.:/].*)?"

_PREFIXES = "|".join(map(re.escape, (NAMESPACE_PREFIX, WORDS_BEFORE)))
_SUFFIXES = "|".join(map(re.escape, (ANY_PORT, POD_SUFFIX, CLUSTER_DOMAIN, WORDS_AFTER)))
_SPELLING = re.compile(rf"(?:{_PREFIXES})?\((?P<names>.*?)\)(?:{_SUFFIXES})")
_PREFIXED = re.compile(rf"(?:{_PREFIXES})\((?P<names>.*)\)")
_OWN_PORT = re.compile(r"\(:[^()|]*\)\?$")
_POD = re.compile(rf"(?P<workload>.+?){POD_SUFFIX}", re.DOTALL)


def host_of(instance: str) -> str:
    return re.sub(r":\d+$", "", instance)


def workload_of(pod: str) -> str:
    found = _POD.fullmatch(pod)
    return found["workload"] if found else pod


def find_names(matcher: Matcher) -> set[str] | None:
    """Find the only names that a matcher lets through, in any of their spellings. None if it is open-ended."""
    if matcher.operator != "=~":
        return matcher.names()
    spelled = _SPELLING.fullmatch(matcher.value) or _PREFIXED.fullmatch(matcher.value)
    names = spelled["names"] if spelled else matcher.value
    return Matcher(matcher.label, matcher.operator, _OWN_PORT.sub("", names)).names()
