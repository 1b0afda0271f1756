"""A postmortem draft in Markdown, across an incident's runs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..domain.recorded import Recorded
from ..domain.run.evolve import fold_events
from ..domain.text import replace_unsafe
from ..domain.values import EntityName, timestamp
from .incident_timeline import Moment, list_moments
from .run_types import RunView, ScenarioView
from .run_view import run_view
from .timeline import TimelineStep, timeline

_MARKUP = re.compile(r"[\\`*\[\]<>|#~&!$@]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|\A[-+=]")
_NUMBERED = re.compile(r"\A(\d{1,9})([.)] )")


def plain(text: object) -> str:
    """A sender's text as one line that no Markdown renderer reads as markup, a link or a mention."""
    line = replace_unsafe(" ".join(str(text).split()))
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def postmortem(name: str, histories: Sequence[list[Recorded]], seal: str | None) -> str:
    """Write the draft: the incident's timeline first, and then each run with the steps that it took."""
    diagnoses = [fold_events(recorded.event for recorded in history) for history in histories]
    runs = [(run_view(diagnosis), timeline(history)) for diagnosis, history in zip(diagnoses, histories, strict=True)]
    lines = [f"# Postmortem draft: {plain(name)}", "", "Drafted from the ledger. The statements are the agents' own."]
    lines += _write_moments(list_moments(diagnoses))
    lines += ["", "## Runs", "", "| Run | Started | Purpose | Build | Outcome | Rejected steps |", "|---" * 6 + "|"]
    for view, _ in runs:
        outcome = view["outcome"] or "none yet"
        lines.append(
            _write_row(view["run"], view["startedAt"], view["purpose"], view["build"], outcome, len(view["rejections"]))
        )
    for view, steps in runs:
        lines += _write_run(view, steps)
    lines += ["", "## Seal", ""]
    if seal:
        lines += ["This seal covers every step above. Keep it for `causelog verify --against`.", "", f"```\n{seal}```"]
    else:
        lines.append("No seal covers every step above yet. Run `causelog seal` where the signing key is.")
    return "\n".join(lines) + "\n"


def _write_moments(moments: Sequence[Moment]) -> list[str]:
    if not moments:
        return ["", "## Timeline", "", "No run recorded a time of the incident itself."]
    rows = [_write_row(timestamp(moment.at), moment.kind, moment.text, moment.run) for moment in moments]
    return ["", "## Timeline", "", "| At | What | Detail | Run |", "|---" * 4 + "|", *rows]


def _write_row(*cells: object) -> str:
    return "| " + " | ".join("" if cell is None else plain(cell) for cell in cells) + " |"


def _write_list(title: str, items: Iterable[str], none: str | None = None) -> list[str]:
    bullets = [f"- {plain(item)}" for item in items] or ([f"- {none}"] if none else [])
    return ["", f"**{title}**", "", *bullets] if bullets else []


def _write_run(view: RunView, steps: list[TimelineStep]) -> Iterator[str]:
    yield from ("", f"## Run {plain(view['run'])}")
    reconciliation, response = view["reconciliation"] or {}, view["response"] or {}
    for title, text in (
        ("Reported", view["context"]),
        ("Reply to the customer", response.get("customerReply")),
        ("Why a person is needed", reconciliation.get("humanReason")),
        ("Aborted", (view["abort"] or {}).get("reason")),
    ):
        if text:
            yield from ("", f"**{title}:** {plain(text)}")
    yield from _write_list("Reviews", (f"{review['decision']}: {review['note']}" for review in view["reviews"]))
    yield from _write_list("Waived rules", view["waived"])
    for scenario in view["scenarios"]:
        yield from _write_scenario(scenario)
    yield from ("", "### Steps", "", "| At | Scenario | Step | By | What happened |", "|---" * 5 + "|")
    for step in steps:
        codes = ", ".join(dict.fromkeys(violation["code"] for violation in step["violations"]))
        happened = f"Rejected: {codes}" if codes else step["summary"]
        yield _write_row(
            step["at"], step["scenario"], step["type"], step["model"] or step["producer"] or step["sender"], happened
        )


def _write_scenario(scenario: ScenarioView) -> Iterator[str]:
    status, decision = scenario["status"] or "no decision", scenario["decision"] or {}
    if scenario["revisedStatus"]:
        status = f"{scenario['revisedStatus']} (revised from {status})"
    entity = EntityName.of(scenario["route"]["entity"])
    yield from ("", f"### Scenario {plain(scenario['scenario'])} on {plain(entity)}: {status}")
    if mechanism := decision.get("mechanism"):
        yield from ("", f"**Mechanism:** {plain(mechanism['statement'])} {plain(mechanism['boundary'])}")
    if alternative := decision.get("alternative"):
        yield from ("", f"**Strongest alternative:** {plain(alternative)}")
    for title, field in (("Evidence for", "observations"), ("Evidence against", "counterEvidence")):
        yield from _write_list(title, (f"{c['statement']} ({', '.join(c['refs'])})" for c in scenario[field]), "None.")
    unknown = [f"{failure['code']}: {failure['detail']}" for failure in scenario["boundedFailures"]]
    yield from _write_list(
        "What stayed unknown", [*(decision.get("missingSignals") or ()), *unknown], "Nothing recorded."
    )
    mitigations = (scenario["humanHandoff"] or {}).get("mitigations") or ()
    yield from _write_list("Proposed mitigations", (f"{m['action']} (owner: {m['owner']})" for m in mitigations))
