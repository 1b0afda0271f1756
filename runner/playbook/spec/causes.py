"""The ways in which a playbook locates a cause: by parts, by SQL, or along the calls between services."""

from typing import Literal

from pydantic import Field

from ....domain.contract.packet import EvidenceClass
from ....domain.values import Text
from .checks import Advice
from .gauges import Id, Sign, Template, Templates


class _Cause(Advice):
    id: Id
    question: Text
    stop_condition: Text


class Breakdown(_Cause):
    """The signal's parts, in its own unit: one series for each value of `label`.

    Splits the signal by a label, and computes each part's share of the rise. It confirms if its `evidence_class`
    differs from the signal's, or one of its `signs` is abnormal; otherwise `needs` is the missing signal.
    """

    method: Literal["breakdown"]
    part: Text
    label: Text
    queries: Templates
    evidence_class: EvidenceClass = "metric"
    boundary: Text
    needs: Text = "A second, independent kind of evidence for the same rise."
    signs: tuple[Sign, ...] = Field(default=(), max_length=3)


class TopSqlCause(_Cause):
    """Splits the signal by SQL digest.

    TopSQL's "others" row is never a workload.
    """

    method: Literal["top_sql"]


class CallGraphCause(_Cause):
    edges: Template
    caller_label: Text = "client"
    callee_label: Text = "server"


class Dependencies(CallGraphCause):
    """Follows observed calls, up to 8 hops and 200 services.

    It weighs each rise by its traffic, and descends from the heaviest while something below carries half of it. From
    four samples on, it clears a dependency whose rise began over two minutes from the symptom's, or is far more than
    its caller shows. A rival rise, or a quiet link, leaves it suspected.
    """

    method: Literal["dependencies"]
    calls: Template


class Callers(CallGraphCause):
    """Follows lost traffic upstream, up to 6 hops."""

    method: Literal["callers"]


class Commits(_Cause):
    """Groups the 100 slowest COMMIT records by their `Prev_stmt`, and compares their time with the added commit time.

    It confirms only with a link key, the write size and a dominant phase.
    """

    method: Literal["commits"]
    calls: Template


Cause = Breakdown | TopSqlCause | Dependencies | Callers | Commits


def operation_of(cause: Cause) -> str:
    return {"top_sql": "top_sql", "commits": "slow_query"}.get(cause.method, "metric_range")
