"""Judging transcripts with no store."""

import json

from causelog.domain.contract.intake import parse_json, to_submission
from causelog.domain.contract.policy import Policy
from causelog.domain.decide import judge
from causelog.domain.run.state import Diagnosis
from causelog.projections.run_view import run_view


def submission(step, received=None):
    return to_submission(parse_json(json.dumps(step).encode()), received)


def judged(steps, **policy):
    """The verdicts of one run's steps, and its view."""
    diagnosis, verdicts = Diagnosis(), []
    for step in steps:
        verdict, _, diagnosis = judge(diagnosis, submission(step), Policy(**policy))
        verdicts.append(verdict)
    return verdicts, run_view(diagnosis)


def last_codes(steps, **policy):
    """The codes of the last step. Those before it must be accepted."""
    *before, last = judged(steps, **policy)[0]
    assert all(verdict.accepted for verdict in before), before
    return last.codes


def scenario(steps, **policy):
    return judged(steps, **policy)[1]["scenarios"][0]


def failures(checkpoint):
    return sorted(f"{failure['kind']}:{failure['code']}" for failure in checkpoint["boundedFailures"])
