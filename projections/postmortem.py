"""A postmortem draft in Markdown, across an incident's runs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..domain.recorded import Recorded
from ..domain.run.evolve import fold_events
from ..domain.text import replace_unsafe
from ..domain.values import EntityName, timestamp
from .arrivals import describe_evidence
from .comment.content import shown_run
from .comment.findings import ANSWERS, MECHANISMS, is_unsupported
from .conclusions import accepted_mechanism, cite, list_mechanisms, rank_scenarios, status_of
from .failures import distinct_failures
from .incident_timeline import Moment, list_moments
from .receipts.wording import describe_missing
from .run_types import RunView, ScenarioView
from .run_view import run_view
from .timeline import TimelineStep, timeline

NameOf = Callable[[str], str | None]
"""Looks up a sender's name by its key."""

_MARKUP = re.compile(r"[\\`*\[\]<>|#~&!$@]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|\A[-+=]")
_NUMBERED = re.compile(r"\A(\d{1,9})([.)] )")


def plain(text: object) -> str:
    """Write a sender's text as one line that no Markdown renderer reads as markup, a link or a mention."""
    line = replace_unsafe(" ".join(str(text).split()))
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def postmortem(name: str, histories: Sequence[list[Recorded]], seal: str | None, name_of: NameOf) -> str:
    """Write the draft: what was found, the incident's timeline, and then each run with the steps that it took."""
    diagnoses = [fold_events(recorded.event for recorded in history) for history in histories]
    runs = [(run_view(diagnosis), timeline(history)) for diagnosis, history in zip(diagnoses, histories, strict=True)]
    lines = [f"# Postmortem draft: {plain(name)}", "", "Drafted from the ledger. The statements are the agents' own."]
    if leading := shown_run([view for view, _ in runs]):
        lines += ["", "## What was found", "", f"From the run {plain(leading['run'])}.", *_write_findings(leading)]
    lines += _write_moments(list_moments(diagnoses))
    lines += ["", "## Runs", "", *_write_table_head("Run", "Started", "Purpose", "Build", "Outcome", "Rejected steps")]
    for view, _ in runs:
        outcome = "unsupported answer" if is_unsupported(view) else view["outcome"] or "none yet"
        lines.append(
            _write_row(view["run"], view["startedAt"], view["purpose"], view["build"], outcome, len(view["rejections"]))
        )
    for view, steps in runs:
        lines += _write_run(view, steps, name_of)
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
    return ["", "## Timeline", "", *_write_table_head("At", "What", "Detail", "Run"), *rows]


def _write_table_head(*titles: str) -> list[str]:
    return [_write_row(*titles), "|---" * len(titles) + "|"]


def _write_row(*cells: object) -> str:
    return "| " + " | ".join("" if cell is None else plain(cell) for cell in cells) + " |"


def _write_list(title: str, items: Iterable[str], none: str | None = None) -> list[str]:
    """Write a titled list. An empty one says `none`, or without that is left out."""
    bullets = [f"- {plain(item)}" for item in items]
    if not bullets and none:
        bullets = [f"- {none}"]
    return ["", f"**{title}**", "", *bullets] if bullets else []


def _write_text(title: str, text: str | None) -> list[str]:
    return ["", f"**{title}:** {plain(text)}"] if text else []


def _write_findings(view: RunView) -> Iterator[str]:
    """Write the accepted mechanisms with their evidence, or the answer, and how much of that was found."""
    if any(review["decision"] == "incorrect" for review in view["reviews"]):
        yield from ("", "**A reviewer found this run incorrect.**")
    for scenario in rank_scenarios(view):
        if mechanism := accepted_mechanism(scenario):
            yield from _write_text(MECHANISMS[status_of(scenario) or ""], mechanism)
            yield from _write_list("Evidence for", map(cite, scenario["observations"]))
    if view["scenarios"] and not list_mechanisms(view):
        yield from ("", "No mechanism was confirmed or suspected.")
    yield from _write_receipts(view)


def _write_receipts(view: RunView) -> Iterator[str]:
    if answer := view["answer"]:
        yield from _write_text(ANSWERS[answer["support"]], answer["text"])
    yield from _write_text("Receipts", view["receipts"]["summary"])
    yield from _write_list("Not found", map(describe_missing, view["receipts"]["missing"]))
    yield from _write_list("Calls that failed or were cut", (failure["detail"] for failure in view["boundedFailures"]))


def _write_run(view: RunView, steps: list[TimelineStep], name_of: NameOf) -> Iterator[str]:
    """Write one run's section: what it was told and found, its scenarios, and a table of its steps."""

    def name_sender(step: TimelineStep) -> str:
        if step["person"]:  # a token can be given anybody's name, so the two must not look alike
            return f"{step['person']}, signed in"
        return name_of(step["sender"]) or step["sender"]

    reviewers = (name_sender(step) for step in steps if step["type"] == "review" and not step["violations"])
    reviews = zip(view["reviews"], reviewers, strict=True)
    yield from ("", f"## Run {plain(view['run'])}")
    yield from _write_text("Reported", view["context"])
    yield from _write_text("How the evidence arrived", "; ".join(describe_evidence(steps)))
    yield from _write_receipts(view)
    yield from _write_text("Why a person is needed", (view["reconciliation"] or {}).get("humanReason"))
    yield from _write_text("Aborted", (view["abort"] or {}).get("reason"))
    yield from _write_list("Reviews", (f"{one['decision']}: {one['note']} (by {name})" for one, name in reviews))
    yield from _write_list("Waived rules", view["waived"])
    for scenario in view["scenarios"]:
        yield from _write_scenario(scenario)
    yield from _write_text("Reply to the customer, as worded", (view["response"] or {}).get("customerReply"))
    yield from ("", "### Steps", "", *_write_table_head("At", "Scenario", "Step", "By", "What happened"))
    for step in steps:
        codes = ", ".join(dict.fromkeys(violation["code"] for violation in step["violations"]))
        happened = f"Rejected: {codes}" if codes else step["summary"]
        # A review stands under the name that the ledger checked, whatever its step calls itself.
        own_name = None if step["type"] == "review" else step["model"] or step["producer"]
        yield _write_row(step["at"], step["scenario"], step["type"], own_name or name_sender(step), happened)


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
        yield from _write_list(title, map(cite, scenario[field]), "None.")
    unknown = [f"{failure['code']}: {failure['detail']}" for failure in distinct_failures(scenario["boundedFailures"])]
    missing_signals = decision.get("missingSignals") or ()
    yield from _write_list("What stayed unknown", [*missing_signals, *unknown], "Nothing recorded.")
    mitigations = (scenario["humanHandoff"] or {}).get("mitigations") or ()
    yield from _write_list("Proposed mitigations", (f"{m['action']} (owner: {m['owner']})" for m in mitigations))
