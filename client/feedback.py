"""An answer's verdict in words for the agent that gave it. They never call an answer true."""

from typing import TYPE_CHECKING

from ..domain.text import clip, counted, excerpt
from ..providers.agents.turns import REPAIRS_HEADING

if TYPE_CHECKING:
    from .verdict import Verdict

# Together these keep a feedback under the 10,000 characters that a Claude Code hook may print.
_MOST_REPAIRS = 12
_LONGEST_REPAIR = 600
_MOST_LISTED = 8


def write_feedback(verdict: "Verdict") -> str:
    if verdict.status == "queued":
        return "The answer was not checked, because the ledger does not answer now. It is kept for later. Go on."
    if verdict.error:
        return f"The answer was not checked. {verdict.error}"
    if verdict.rejected and verdict.support == "unsupported":
        return _ask_for_repairs(verdict)
    if verdict.rejected:
        return f"The answer was not checked. {verdict.violations[0].without_evidence().message}"
    return _sum_up(verdict)


def _ask_for_repairs(verdict: "Verdict") -> str:
    repairs = list(dict.fromkeys(violation.message for violation in verdict.violations))
    lines = [REPAIRS_HEADING]
    lines += [f"- {clip(repair, _LONGEST_REPAIR)}" for repair in repairs[:_MOST_REPAIRS]]
    if len(repairs) > _MOST_REPAIRS:
        lines.append(f"- And {len(repairs) - _MOST_REPAIRS} more.")
    lines.append(
        "For each: use what the tools returned, call a tool that shows it, mark it as a hypothesis, or leave it out. "
        "Then give the whole answer again."
    )
    return "\n".join(lines)


def _sum_up(verdict: "Verdict") -> str:
    others = [specific["text"] for specific in verdict.specifics if specific["status"] != "found"]
    found = len(verdict.specifics) - len(others)
    if verdict.support == "unchecked":
        lines = ["Nothing in the answer was found in a tool's output, and nothing was refused. It is unchecked."]
    else:
        lines = [f"Found in the evidence: {found} of the answer's {counted(len(verdict.specifics), 'specific')}."]
    if others:
        listed = ", ".join(excerpt(text) for text in list(dict.fromkeys(others))[:_MOST_LISTED])
        lines.append(f"Not found, but not refused: {listed}.")
    lines.append("No repair is needed. The reasoning that joins the facts was not checked.")
    return "\n".join(lines)
