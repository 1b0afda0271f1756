"""A playbook's queries: their variables, and the matchers that keep them within an alert's cluster.

`$rate` is `rate_seconds` as a duration. Every selector must hold one of these patterns for `=~`:

- `$instance` is the instance, and `$host` its host on any port.
- `$pods` is the pods of a workload with that name, and `$named` any name that holds it.
- In a check, `$namespace`, `$node` and `$database` are the workload's namespace, nodes and database hosts.
- In a further sign, `$culprit` is the value of `label` that the first sign or the breakdown found.

With `instances = "$services"` and `instance_label = "service"`, a query may be `$latency`, `$errors`, `$calls`,
`$edges_from` or `$edges_to`, which read the request metrics.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...providers import promql
from ..execution.names import ANY_PORT, POD_SUFFIX, WORDS_AFTER, WORDS_BEFORE, host_of

VARIABLES = ("instance", "host", "pods", "named", "namespace", "node", "database", "culprit")
"""Each names a target, as a pattern for `=~`."""
_VARIABLE = re.compile(rf"\$({'|'.join(VARIABLES)})\b")
_ANYTHING = ".+"


@dataclass(frozen=True)
class Target:
    """What a query's variables stand for. With no names, it is every instance."""

    names: Sequence[str]
    any_port: bool = False
    namespace: str | None = None
    nodes: Sequence[str] = ()
    databases: Sequence[str] = ()
    culprit: str | None = None
    matchers: Sequence[str] = ()
    """Added to every selector."""
    pod_matchers: Sequence[str] = ()
    """Added to every selector of a query that reads the workload's own pods or objects."""

    def fill(self, template: str) -> str | None:
        """Put the target into a template. Returns None if the template needs a variable that has no value here."""
        patterns = self._list_patterns()
        if not patterns.keys() >= set(_VARIABLE.findall(template)):
            return None
        reads_workload = "$pods" in template or ("kube_" in template and "$instance" in template)
        matchers = [*self.matchers, *self.pod_matchers] if reads_workload else self.matchers
        return _add_matchers(_VARIABLE.sub(lambda name: patterns[name[1]], template), matchers)

    def _list_patterns(self) -> Mapping[str, str]:
        if not self.names:
            return dict.fromkeys(("instance", "host", "pods", "named"), _ANYTHING)
        host = promql.any_of([host_of(self.names[0])])
        patterns = {
            "instance": host + ANY_PORT if self.any_port else promql.any_of(list(self.names)),
            "host": host + ANY_PORT,
            "pods": f"({host}){POD_SUFFIX}",
            "named": f"{WORDS_BEFORE}({host}){WORDS_AFTER}",
            "namespace": self.namespace and promql.any_of([self.namespace]),
            "node": _match_hosts(self.nodes),
            "database": _match_hosts(self.databases),
            "culprit": self.culprit and promql.any_of([self.culprit]),
        }
        return {name: pattern for name, pattern in patterns.items() if pattern}


def names_its_target(template: str) -> bool:
    selectors = promql.selectors(template.replace("$rate", "1m"))
    return bool(selectors) and all(_VARIABLE.search(selector.text) for selector in selectors)


def match_if_present(label: str, value: str) -> str:
    """Write a matcher for series that have this value, or that lack the label."""
    return f'{label}=~"{promql.any_of([value])}|"'


def sum_up_pods(query: str) -> str:
    """Give each workload the value of its highest pod, so that its series goes on through a rollout."""
    return f'max by (workload) (label_replace({query}, "workload", "$1", "pod", "(.+?){POD_SUFFIX}"))'


def end_in_zero(query: str) -> str:
    """Let a series that has ended go on as 0 for some hours."""
    return f"({query}) or 0 * max_over_time(({query})[6h:5m])"


def _match_hosts(hosts: Sequence[str]) -> str | None:
    return f"({promql.any_of(list(hosts))}){ANY_PORT}" if hosts else None


def _add_matchers(query: str, matchers: Sequence[str]) -> str:
    for selector in reversed(promql.selectors(query)) if matchers else ():
        closing = selector.span[1] - 1
        query = f"{query[:closing].rstrip(', ')},{','.join(matchers)}{query[closing:]}"
    return query
