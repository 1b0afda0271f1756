"""The demo. It only calls the ordinary code, and prints what that gives."""

import shlex
from importlib.resources import files
from pathlib import Path

from rich.text import Text

from ...domain.contract.policy import Policy
from ...domain.recorded import RecordedBodies
from ...domain.run.events import StepEvent
from ...domain.text import counted
from ...domain.values import Json
from ...ledger import fixes
from ...ledger.comments import preview
from ...ledger.fix_views import fix_view
from ...ledger.ledger import Ledger
from ...ledger.search import scan_summaries
from ...ledger.tallies import sum_all
from ...projections.comment.content import LOCAL_CONSOLE
from ...projections.comment.text import Comment, plain_text
from ...projections.filters import RunFilter
from ...projections.fix_view import FixView
from ...projections.receipts.marks import mark_step
from ...projections.replay import ReplayView
from ...projections.run_types import RunView, ScenarioView
from ...projections.tags import short_id
from ..commands.fixes import read_proposal
from ..commands.transcripts import import_transcript
from ..render.fixes import expectation_line
from ..render.receipts import print_marked
from ..render.runs import codes_of
from ..render.terminal import console, heading, print_fields, say, styled
from ..wiring.settings import Settings
from ..wiring.store import make_sealer, open_ledger
from . import history, incident
from .store import new_store

_EXAMPLES = Path(str(files("causelog.examples")))
_TICKET = "APID-29231"
_BUILD = "demo-fixed"
_AGENT_RUN = "checkout-oom"
_RUNS = 8 + history.RUNS
_WIDEST = 100


def run_demo(settings: Settings) -> str:
    """Gives the path of the demo's store."""
    settings = settings.model_copy(update={"signing_key": None})  # a production key signs no demo
    with new_store(settings.folder(), _RUNS) as db:
        say("Causelog demo. Every measurement in it is synthetic.", style="bold")
        with open_ledger(db, "default", settings, create=True) as ledger:
            ledger.record(history.list_steps(), arrival="import")
        with open_ledger(db, str(_EXAMPLES / "before-fix.toml"), settings) as ledger:
            import_transcript(ledger, str(_EXAMPLES / "apid-29231.jsonl"), settings.folder())
        with open_ledger(db, "default", settings) as ledger:
            runs = [summary["run"] for summary in scan_summaries(ledger, RunFilter(ticket=_TICKET))][::-1]
            _refused_and_repaired(ledger, settings)
            _where_they_broke(ledger, runs)
            _what_comes_back(ledger, runs)
            _one_that_goes_right(ledger, settings)
            _diagnosed_from_files(ledger)
            fix = _fix_verified(ledger)
            _comment(ledger)
            _sealed(ledger, settings)
    _what_next(db, fix)
    return db


def _chapter(title: str, lead: str = "") -> None:
    say()
    say(Text(title, "bold"), " ", Text("=" * (min(console().width, _WIDEST) - len(title) - 1), "dim"))
    if lead:
        say(lead, "\n")


def _refused_and_repaired(ledger: Ledger, settings: Settings) -> None:
    _chapter("1. An invented figure is refused", "An agent makes five tool calls, of which one fails, and answers:")
    import_transcript(ledger, str(_EXAMPLES / "agent-run.jsonl"), settings.folder())
    recorded = ledger.history(_AGENT_RUN)
    refused = next(one.event for one in recorded if isinstance(one.event, StepEvent) and one.event.violations)
    print_marked(mark_step(refused, RecordedBodies.of(recorded)))
    say()
    view, answers = ledger.view(_AGENT_RUN), sum_all(ledger, "answers", RunFilter())
    support = styled((view["answer"] or {}).get("support"))
    print_fields(
        {
            "first try": _rejections(view),
            "second try": Text.assemble(support, ": ", view["receipts"]["summary"]),
            "in this store": f"{answers['unsupported']} of {answers['answers']} answers were unsupported.",
        }
    )


def _where_they_broke(ledger: Ledger, runs: list[str]) -> None:
    _chapter(
        f"2. Where {counted(len(runs), 'run')} of {_TICKET} broke",
        "An AI agent's runs on one ticket, imported under the rules from before a fix.",
    )
    print_fields({short_id(run): _breaks(ledger.view(run)) for run in runs})


def _breaks(view: RunView) -> list[str]:
    failures = (failure for scenario in view["scenarios"] for failure in scenario["boundedFailures"])
    limits = ", ".join(failure["code"] for failure in failures if failure["kind"] == "limit")
    return [*_rejections(view), *([f"cut short: {limits}"] if limits else [])]


def _rejections(view: RunView) -> list[str]:
    return [f"{rejection['type']} rejected: {', '.join(codes_of(rejection))}" for rejection in view["rejections"]]


def _what_comes_back(ledger: Ledger, runs: list[str]) -> None:
    _chapter("3. What comes back", "The same steps, replayed under the default policy. Nothing is written.")
    replays = [ledger.replay(run, Policy()).as_json() for run in runs]
    print_fields({"identical": ", ".join(short_id(one["run"]) for one in replays if one["identical"])})
    for replayed in replays:
        run, after = short_id(replayed["run"]), replayed["after"]
        (scenario,) = after["scenarios"]
        if not replayed["identical"]:
            heading(f"{run} diverges at step {replayed['firstDivergence']}, and gets its evidence back")
            print_fields({"verdict": _changed_verdicts(replayed), **_evidence(scenario)})
        elif any(rejection["type"] == "checkpoint" for rejection in after["rejections"]):
            heading(f"{run} loses nothing, since the ledger derives the checkpoint itself")
            gates = [gate["reason"] for gate in scenario["gates"]]
            print_fields({"gate reasons": gates, "readback": scenario["readback"]})


def _changed_verdicts(replayed: ReplayView) -> list[str]:
    changes = (change for change in replayed["changes"] if change["kind"] == "verdict")
    return [f"{c['type']} was {c['before']['verdict']}, and is now {c['after']['verdict']}" for c in changes]


def _evidence(scenario: ScenarioView) -> Json:
    errors = (failure for failure in scenario["boundedFailures"] if failure["kind"] == "acquisition_error")
    return {
        "observations": [claim["statement"] for claim in scenario["observations"]],
        "refs": scenario["artifactRefs"],
        "errors": [f"{error['code']}: {error['detail']}" for error in errors],
    }


def _print_diagnosis(view: RunView) -> None:
    (scenario,) = view["scenarios"]
    found = (scenario["decision"] or {}).get("mechanism") or {}
    print_fields(
        {
            "reported": view["context"],
            "first try": _rejections(view),
            "found": found.get("statement"),
            "status": Text.assemble(styled(scenario["status"]), f" ({scenario['attribution']})"),
            "receipts": view["receipts"]["summary"],
        }
    )


def _one_that_goes_right(ledger: Ledger, settings: Settings) -> None:
    _chapter("4. Two diagnoses that go right", "An agent repairs an overclaim. Then Causelog's own runner has a go.")
    import_transcript(ledger, str(_EXAMPLES / "diagnosis.jsonl"), settings.folder())
    _print_diagnosis(ledger.view(next(scan_summaries(ledger, RunFilter()))["run"]))


def _diagnosed_from_files(ledger: Ledger) -> None:
    say()
    _print_diagnosis(incident.diagnose_bundled(ledger))


def _fix_verified(ledger: Ledger) -> FixView:
    _chapter("5. A fix is verified", "A replay cannot do that. A rerun at the cutoff, on the deployed build, can.")
    proposal = read_proposal(str(_EXAMPLES / "fix.toml"))
    source = proposal.source_runs[0]
    statuses = {"after fix add": fixes.add_fix(ledger, proposal)["status"]}
    statuses["after fix deployed"] = fixes.deploy_fix(ledger, proposal.id, _BUILD)["status"]
    incident.rerun_bundled(ledger, source, _BUILD)
    fix = fix_view(ledger, proposal.id)
    print_fields({"fix": fix["id"], "problem": fix["problem"], **statuses, "after rerun": fix["status"]})
    heading(f"Its expectations, from {short_id(source)} to the rerun")
    print_fields({result["name"]: expectation_line(result) for result in fix["expectations"]})
    return fix


def _comment(ledger: Ledger) -> None:
    _chapter("6. The internal Jira comment", f"How {_TICKET}'s would begin after that rerun. Nothing is sent.")
    say(plain_text(Comment(preview(ledger, _TICKET, LOCAL_CONSOLE).head[:1]), console().width))


def _sealed(ledger: Ledger, settings: Settings) -> None:
    _chapter("7. All of it is sealed")
    sealer = make_sealer(settings, ledger)
    sealer.seal()
    found = sealer.verify()
    say(f"{counted(found.events, 'event')} checked against the signed seal: {counted(len(found.faults), 'fault')}.")


def _what_next(db: str, fix: FixView) -> None:
    _chapter("Look for yourself")
    say(f"  demo={shlex.quote(db)}")
    for command in (f"show {_AGENT_RUN}", "answers", "runs --waiting", f"fix show {fix['id']}", f"report {_TICKET}"):
        say(f'  causelog {command} --db "$demo"')
