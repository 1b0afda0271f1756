"""The time that the console prints for a step finds that step, through every way in."""

import pytest

from causelog.api.console.text import when
from support import steps as s

AT = "2026-07-30T09:00:00.750Z"


@pytest.mark.parametrize(
    ("typed", "steps"), [(when(AT), 1), ("2026-07-30 11:00 UTC+2", 1), ("2026-07-30T09:00:00.000Z", 0)]
)
def test_a_cutoff_to_the_second_includes_the_steps_of_that_second(api, cli, ledger, db, typed, steps):
    ledger.record([s.run(at=AT)])
    auditor = api("auditor")
    assert cli("show", "r1", "--db", db, "--as-of", typed, "--json").json["steps"] == steps
    assert auditor.get("/v1/runs/r1", params={"asOf": typed}).json()["steps"] == steps


def test_an_ambiguous_time_is_refused_with_both_readings(api, cli, ledger, db):
    refused = cli("runs", "--db", db, "--since", "04/08/2026")
    assert (refused.code, "2026-04-08 or 2026-08-04" in refused.err) == (2, True)
    answer = api("auditor").get("/v1/runs", params={"since": "04/08/2026"})
    assert (answer.status_code, "2026-04-08 or 2026-08-04" in answer.json()["detail"]) == (400, True)
