"""Runs, replays and differences, for people."""

from itertools import groupby
from typing import Any

import typer
from rich.text import Text

from ...domain.contract.verdict import Verdict, VerdictRecord
from ...domain.run.bodies import Bodies
from ...domain.run.records import Checkpoint, Rejection
from ...domain.run.state import Diagnosis
from ...domain.text import counted
from ...domain.values import EntityName, Json, instant, timestamp
from ...projections.arrivals import describe_evidence
from ...projections.conclusions import cite, list_mechanisms
from ...projections.diff import Difference
from ...projections.replay import CheckpointChange, ReplayView, VerdictChange
from ...projections.run_types import RunView, ScenarioView
from ...projections.run_view import describe_review, run_view
from ...projections.timeline import TimelineStep
from .receipts import list_receipts, print_conclusion
from .terminal import heading, inert, print_fields, print_json, print_table, say, styled

_MOST_REPAIRS = 5


def clock(time: str | None) -> str | None:
    """Write a time to the second, in UTC."""
    try:
        return time and timestamp(instant(time).replace(microsecond=0))
    except ValueError:  # the `at` of a rejected step
        return time


def codes_of(verdict: VerdictRecord | Rejection) -> list[str]:
    return list(dict.fromkeys(violation["code"] for violation in verdict["violations"]))


def print_run(diagnosis: Diagnosis, bodies: Bodies, steps: list[TimelineStep]) -> None:
    """Print the conclusion first, then the answer or each scenario, then the timeline."""
    view = run_view(diagnosis)
    say("Run ", styled(view["run"]), style="bold")
    if view["erased"]:
        print_fields({"state": "erased", "reason": view["erased"]["reason"]})
        return
    print_fields({**_list_conclusion(view), **_list_particulars(view), "evidence": describe_evidence(steps)})
    if answer := view["answer"]:
        heading("Answer" if answer["accepted"] else "Answer, which the ledger refused")
        print_conclusion(diagnosis, bodies)
    for scenario in view["scenarios"]:
        print_scenario(scenario)
    if steps:
        heading("Timeline")
        print_table(("#", "at", "scenario", "step", "what happened"), map(_format_step, steps), whole=("at", "step"))


def _list_conclusion(view: RunView) -> dict[str, object]:
    """An answer has its receipts, and the failures of its calls, beside it further down."""
    unanswered = {
        **list_receipts(view["receipts"]),
        "not learned": [failure["detail"] for failure in view["boundedFailures"]],
    }
    return {
        "outcome": view["outcome"] or _describe_no_outcome(view),
        "mechanism": list_mechanisms(view),
        **({} if view["answer"] else unanswered),
        "needs a person": (view["reconciliation"] or {}).get("humanReason"),
        "reply, as worded": (view["response"] or {}).get("customerReply"),
        "aborted": (view["abort"] or {}).get("reason"),
    }


def _describe_no_outcome(view: RunView) -> str:
    if view["answer"]:
        return "none: its answer is unsupported"
    return "none yet" if view["steps"] else "no step by then"


def _list_particulars(view: RunView) -> dict[str, object]:
    return {
        "ticket": view["ticket"],
        "reported": view["context"],
        "alert": (view["alert"] or {}).get("alertName"),
        "resolved": clock(view["resolvedAt"]),
        "started": clock(view["startedAt"]),
        "cutoff": clock(view["cutoff"]),
        "build": view["build"],
        "rerun of": view["rerunOf"],
        "waived": view["waived"],
        "reviews": [describe_review(review) for review in view["reviews"]],
        "on hold": view["hold"],
    }


def _format_step(step: TimelineStep) -> tuple[object, ...]:
    happened = styled(step["summary"])
    if codes := codes_of(step):
        # The summary is the first repair.
        repairs = [happened, *(styled(violation["message"]) for violation in step["violations"][1:_MOST_REPAIRS])]
        happened = Text.assemble(styled(f"rejected, {', '.join(codes)}. ", "red"), Text("\n").join(repairs))
    return step["step"], clock(step["at"]), step["scenario"], step["type"], happened


def print_scenario(scenario: ScenarioView) -> None:
    route, decision = scenario["route"], scenario["decision"] or {}
    heading(f"Scenario {scenario['scenario']}: {EntityName.of(route['entity'])} through {route['provider']}")
    state = f"closed by a {scenario['closedBy']}" if scenario["closedBy"] else "open"
    mitigations = (scenario["humanHandoff"] or {}).get("mitigations") or ()
    print_fields(
        {
            "status": scenario["status"] or "no decision yet",
            "revised to": scenario["revisedStatus"],
            "state": f"{state} in round {scenario['round']}, execution {scenario['execution']}",
            "attribution": scenario["attribution"],
            "questions": [asked["question"] for asked in scenario["questions"]],
            "mechanism": (decision.get("mechanism") or {}).get("statement"),
            **_list_evidence(scenario),
            "mitigations": [f"{mitigation['action']} ({mitigation['owner']})" for mitigation in mitigations],
            "readback": scenario["readback"],
        }
    )


def _list_evidence(checkpoint: Checkpoint) -> dict[str, list[str]]:
    return {
        "observations": [cite(claim, with_refs=False) for claim in checkpoint["observations"]],
        "counter-evidence": [claim["statement"] for claim in checkpoint["counterEvidence"]],
        "refs": checkpoint["artifactRefs"],
        "gates": [gate["reason"] for gate in checkpoint["gates"]],
        "not learned": [f"{failure['code']}: {failure['detail']}" for failure in checkpoint["boundedFailures"]],
    }


def print_replay(replayed: ReplayView) -> None:
    again = f", with {counted(len(steps), 'step')} read again" if (steps := replayed["readAgain"]) else ""
    if replayed["identical"]:
        say(styled(replayed["run"]), ": ", styled("identical"), again)
        return
    diverges = f"diverges at step {replayed['firstDivergence']}"
    say(
        styled(replayed["run"]),
        ": ",
        styled(diverges, "yellow"),
        f", {counted(len(replayed['changes']), 'change')}",
        again,
    )
    for change in replayed["changes"]:
        if change["kind"] == "verdict":
            _print_verdicts(change)
        else:
            _print_checkpoints(change)
    say()


def _print_verdicts(change: VerdictChange) -> None:
    say(styled(f"Step {change['step']}, {change['type']}", "bold"))
    print_fields({"  recorded": _format_verdict(change["before"]), "  replayed": _format_verdict(change["after"])})


def _format_verdict(verdict: VerdictRecord) -> Text:
    codes = [*codes_of(verdict), *(f"waived {code}" for code in verdict["waived"])]
    return Text(", ").join(map(styled, [verdict["verdict"], *codes]))


def _print_checkpoints(change: CheckpointChange) -> None:
    before, after = change["before"], change["after"]
    say(styled(f"Step {change['step']}, checkpoint of {change['scenario']}", "bold"))
    if before is None or after is None:
        recorded, replayed = ((side["status"] or "open") if side else "none" for side in (before, after))
        print_fields({"  recorded": recorded, "  replayed": replayed})
    else:
        print_fields({f"  {field}": _format_change(before[field], after[field]) for field in change["fields"]})


def _format_change(before: Any, after: Any) -> list[Text]:
    if not isinstance(before, list):
        return [Text(" → ").join(styled("none" if side is None else side) for side in (before, after))]
    gone = [styled(f"- {_format_item(item)}", "red") for item in before if item not in after]
    new = [styled(f"+ {_format_item(item)}", "green") for item in after if item not in before]
    return gone + new or [Text("in another order")]


def _format_item(item: Json | str) -> str:
    """Write a ref, a code, a claim, a gate or a bounded failure."""
    if isinstance(item, str):
        return item
    if "statement" in item:
        return f"{item['statement']} ({', '.join(item['refs'])})"
    return item.get("reason") or f"{item['code']}: {item['detail']}"


def print_diff(difference: Difference) -> None:
    roles = {"a": (", the source", ", its rerun"), "b": (", the rerun", ", its source"), None: ("", "")}
    first, second = roles[difference["source"]]
    if difference["identical"]:
        say("The runs have the same setup, routes, questions, evidence, failures and conclusions.")
        return
    print_fields(
        {"- only in": styled(difference["a"] + first, "red"), "+ only in": styled(difference["b"] + second, "green")}
    )
    for section, changes in groupby(difference["changes"], key=lambda change: change["section"]):
        heading(section.capitalize())
        for change in changes:
            say("  ", styled(" ".join(filter(None, (change["scenario"], change["field"]))), "dim"))
            for texts, sign, colour in ((change["a"], "-", "red"), (change["b"], "+", "green")):
                for text in texts:
                    print_fields({f"    {sign}": Text(inert(text), colour)})  # uncut: only its end may differ


def print_step(step: Json, verdict: Verdict) -> None:
    place = f"{step.get('scenario', ''):3} {step['type']:18}"
    if not verdict.accepted:
        say(place, styled(f"rejected: {', '.join(verdict.codes)}", "red"), stderr=True)
    elif step["type"] == "route":
        window = " to ".join(step["timeWindow"][end] for end in ("start", "end"))
        route = f"{EntityName.of(step['entity'])} through {step['provider']}, {window}"
        say(place, styled(route), style="dim", stderr=True)
    else:
        told = [step[key] for key in ("queryId", "status", "code", "question", "lifecycle", "outcome") if key in step]
        say(place, styled(" ".join(told) or step.get("reason") or ""), style="dim", stderr=True)


def print_diagnosis(view: RunView, as_json: bool) -> None:
    if as_json:
        print_json(view)
    else:
        for scenario in view["scenarios"]:
            print_scenario(scenario)
        response = view["response"] or {}
        heading(f"Run {view['run']}")
        print_fields(
            {
                "outcome": view["outcome"],
                **list_receipts(view["receipts"]),
                "aborted": (view["abort"] or {}).get("reason"),
                "needs a person": (view["reconciliation"] or {}).get("humanReason"),
                "related risks": response.get("relatedRisks"),
                "internal note": response.get("internalNote"),
            }
        )
        if reply := response.get("customerReply"):
            heading("Response")
            say(reply)
    if view["abort"]:
        raise typer.Exit(1)
