"""Judging transcripts with no store."""

import json

from causelog.domain.contract.intake import parse_json, to_submission
from causelog.domain.contract.policy import Policy
from causelog.domain.decide import RunInMemory
from causelog.projections.run_view import run_view


def submission(step, received=None):
    return to_submission(parse_json(json.dumps(step).encode()), received)


def judged(steps, **policy):
    """The verdicts of one run's steps, and its view."""
    run = RunInMemory(Policy(**policy))
    verdicts = [run.judge(submission(step)).verdict for step in steps]
    return verdicts, run_view(run.diagnosis)


def last_codes(steps, **policy):
    """The codes of the last step. Those before it must be accepted."""
    *before, last = judged(steps, **policy)[0]
    assert all(verdict.accepted for verdict in before), before
    return last.codes


def scenario(steps, **policy):
    return judged(steps, **policy)[1]["scenarios"][0]


def failures(checkpoint):
    return sorted(f"{failure['kind']}:{failure['code']}" for failure in checkpoint["boundedFailures"])
