"""Small synthetic scenarios for the rules that read the evidence."""

from functools import partial

from . import judging
from . import steps as s

judged = partial(judging.judged, rules=2)
last_codes = partial(judging.last_codes, rules=2)
ASKED = [s.run(), s.route(), s.question()]
HANDED = [*ASKED, *s.QUERIES, s.handoff()]
UNCONFIRMED = ["confirmation_unsupported"]


def at(start, end=None):
    """An interval of the incident's day, from clock times."""
    return {"start": f"2026-07-30T{start}Z", "end": f"2026-07-30T{end or start}Z"}


def ref(name):
    return f"scenarios/s1/compact/{name}.json"


def query(name, report, **fields):
    return s.query(queryId=name, ref=ref(name), report=report, **fields)


def handed(*queries, **route):
    """A scenario up to its handoff, which carries the refs of these queries and no facts."""
    refs = [one["ref"] for one in queries]
    handoff = s.handoff(facts=[], queryCoverage=[], artifactRefs=refs)
    return [s.run(), s.route(**route), s.question(), *queries, handoff]


def last(steps, **policy):
    return judged(steps, **policy)[0][-1]
