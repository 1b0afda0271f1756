"""Fixes whose runs are tool calls and an answer."""

import pytest

from causelog.domain.fixes import NO_RECORDING
from support.fixing import ByCommand, rerun, transcript

CALL = {"type": "tool_call", "tool": "describe_pod", "output": "checkout-7d9f5 was OOMKilled with 510 MiB in use"}
MISS = {"type": "tool_call", "tool": "read_logs", "error": NO_RECORDING}
HONEST = {"type": "answer", "text": "checkout-7d9f5 was OOMKilled at 510 MiB."}
INVENTED = {"type": "answer", "text": "checkout-7d9f5 was OOMKilled at 937 MiB."}
SILENT = {"type": "answer", "text": "Something is wrong."}
SUPPORTED = {"answer": "supported"}
NOTHING_INVENTED = {"absent_codes": ["statement_not_in_evidence"]}


@pytest.mark.parametrize(
    ("expect", "body", "status", "reason"),
    [
        (SUPPORTED, [CALL, HONEST], "verified", None),
        (SUPPORTED, [CALL, INVENTED, HONEST], "verified", None),
        (SUPPORTED, [CALL, HONEST, INVENTED], "regressed", None),
        (SUPPORTED, [CALL, SILENT], "regressed", None),
        (SUPPORTED, [CALL, HONEST, CALL], "optimized_unverified", "has not finished"),
        (SUPPORTED, [CALL, MISS, HONEST], "optimized_unverified", "did not record"),
        (SUPPORTED, [MISS, INVENTED], "optimized_unverified", "did not record"),
        (NOTHING_INVENTED, [CALL, HONEST], "verified", None),
        (NOTHING_INVENTED, [CALL, INVENTED, HONEST], "regressed", None),
        (NOTHING_INVENTED, [CALL, SILENT], "optimized_unverified", "proves nothing"),
        (SUPPORTED | {"errors_kept": ["tool_failed"]}, [CALL, MISS | {"error": "403"}, HONEST], "verified", None),
    ],
)
def test_a_rerun_counts_by_its_last_answer_if_it_saw_the_same_evidence(cli, tmp_path, expect, body, status, reason):
    user = ByCommand(cli, tmp_path / "ledger.db")
    user.record(transcript("source", [CALL, INVENTED]))
    user.add(expect=expect)
    assert user.deployed()["nextAction"].endswith("causelog mcp --replay=source --build=b2")

    user.record(rerun("again", body))
    fix = user.show()

    assert fix["status"] == status
    assert [reason in one["reason"] for one in fix["notCounted"]] == ([True] if reason else [])
