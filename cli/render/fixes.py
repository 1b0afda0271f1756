"""Fixes, for people. Each value has a line, so that codes and refs stay whole."""

from rich.text import Text

from ...projections.fix_view import ExpectationView, FixView, Found, SourceView
from .terminal import heading, print_fields, say, styled

_MET = {True: ("met", "green"), False: ("NOT met", "red"), None: ("not tested yet", "dim")}
_JIRA = {"not_applicable": "does not apply", "pending": "pending", "read_back": "refreshed and read back"}


def print_fix(fix: FixView) -> None:
    several_sources = len(fix["sources"]) > 1
    say("Fix ", styled(fix["id"]), style="bold")
    print_fields(
        {
            "status": fix["status"],
            "owner": fix["owner"],
            "problem": fix["problem"],
            "source runs": [_describe_source(one) for one in fix["sources"]] if several_sources else fix["sourceRuns"],
            "cutoff": list(dict.fromkeys(fix["cutoffs"])),
            "build": fix["build"],
            "rerun": fix["rerun"],
            "Jira comment": _JIRA[fix["jira"]["state"]],
        }
    )
    for result in fix["expectations"]:
        _print_expectation(result)
    if fix["notCounted"] and fix["status"] != "verified":
        heading("Reruns that do not count")
        for one in fix["notCounted"]:
            print_fields({"  run": one["run"], "  why": one["reason"]})
    # A command stands on a line of its own, to be copied.
    say("\nNext: ", fix["nextAction"].replace(": causelog ", ":\n  causelog ", 1))


def _describe_source(source: SourceView) -> Text:
    if source["rerun"] is None and not source["needsRerun"]:
        return Text.assemble(styled(source["run"]), ": needs no rerun")
    line = Text.assemble(styled(source["run"]), ": ", Text(*_MET[source["met"]]))
    return Text.assemble(line, " in ", styled(source["rerun"])) if source["rerun"] else line


def _print_expectation(result: ExpectationView) -> None:
    say("\n", Text(result["name"], "bold"), ": ", Text(*_MET[result["met"]]))
    print_fields(
        {
            "  expected": result["expected"] or "none",
            "  in the source": _list_found(result["source"]),
            "  in the rerun": None if result["met"] is None else _list_found(result["evidence"]),
        }
    )


def expectation_line(result: ExpectationView) -> Text:
    """An expectation's result, and what changed from the source run to the rerun."""
    before, after = _list_found(result["source"]), _list_found(result["evidence"])
    change = f"{_in_brief(before)} -> {_in_brief(after)}" if before != after else f"still {_in_brief(after)}"
    return Text.assemble(Text(*_MET[result["met"]]), ": ", styled(change))


def _in_brief(found: list[str] | str) -> str:
    return found if isinstance(found, str) else ", ".join(item.rpartition("/")[2] for item in found)


def _list_found(evidence: Found | None) -> list[str] | str:
    return (evidence["found"] or "none") if evidence else "(erased)"
