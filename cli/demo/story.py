"""The demo. It only calls the ordinary code, and prints what that gives."""

import shlex
from importlib.resources import files
from pathlib import Path

from rich.text import Text

from ...domain.contract.policy import Policy
from ...domain.text import counted
from ...domain.values import Json
from ...ledger import fixes
from ...ledger.deliveries import preview
from ...ledger.fix_views import fix_view
from ...ledger.ledger import Ledger
from ...ledger.search import summaries
from ...projections.comment.content import LOCAL_CONSOLE
from ...projections.comment.text import plain_text
from ...projections.filters import RunFilter
from ...projections.fix_view import FixView
from ...projections.replay import ReplayView
from ...projections.run_types import RunView, ScenarioView
from ..commands.fixes import read_proposal
from ..commands.transcripts import import_transcript
from ..render.fixes import expectation_line
from ..render.runs import codes_of
from ..render.terminal import console, heading, print_fields, say, styled
from ..wiring.settings import Settings
from ..wiring.store import open_ledger, sealer_of
from . import incident
from .store import new_store

_EXAMPLES = Path(str(files("causelog.examples")))
_TICKET = "APID-29231"
_BUILD = "demo-fixed"
_RUNS = 7
_WIDEST = 100


def run_demo(settings: Settings) -> str:
    """Gives the path of the demo's store."""
    settings = settings.model_copy(update={"signing_key": None})  # a production key signs no demo
    with new_store(settings.folder(), _RUNS) as db:
        say("Causelog demo. Every measurement in it is synthetic.", style="bold")
        with open_ledger(db, str(_EXAMPLES / "before-fix.toml"), settings, create=True) as ledger:
            import_transcript(ledger, str(_EXAMPLES / "apid-29231.jsonl"), settings.folder())
        with open_ledger(db, "default", settings) as ledger:
            runs = [summary["run"] for summary in summaries(ledger, RunFilter(ticket=_TICKET))][::-1]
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


def _short(run: str) -> str:
    return run[:8]


def _where_they_broke(ledger: Ledger, runs: list[str]) -> None:
    _chapter(
        f"1. Where {counted(len(runs), 'run')} of {_TICKET} broke",
        "An AI agent's runs on one ticket, imported under the rules from before a fix.",
    )
    print_fields({_short(run): _breaks(ledger.view(run)) for run in runs})


def _breaks(view: RunView) -> list[str]:
    failures = (failure for scenario in view["scenarios"] for failure in scenario["boundedFailures"])
    limits = ", ".join(failure["code"] for failure in failures if failure["kind"] == "limit")
    return [*_rejections(view), *([f"cut short: {limits}"] if limits else [])]


def _rejections(view: RunView) -> list[str]:
    return [f"{rejection['type']} rejected: {', '.join(codes_of(rejection))}" for rejection in view["rejections"]]


def _what_comes_back(ledger: Ledger, runs: list[str]) -> None:
    _chapter("2. What comes back", "The same steps, replayed under the default policy. Nothing is written.")
    replays = [ledger.replay(run, Policy()).as_json() for run in runs]
    print_fields({"identical": ", ".join(_short(one["run"]) for one in replays if one["identical"])})
    for replayed in replays:
        run, after = _short(replayed["run"]), replayed["after"]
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
            "question": [asked["question"] for asked in scenario["questions"]],
            "first try": _rejections(view),
            "found": found.get("statement"),
            "status": Text.assemble(styled(scenario["status"]), f" ({scenario['attribution']})"),
            "review": [f"{review['decision']}: {review['note']}" for review in view["reviews"]],
        }
    )


def _one_that_goes_right(ledger: Ledger, settings: Settings) -> None:
    _chapter("3. A diagnosis that goes right", "The ledger refuses an overclaim, and the agent repairs it.")
    import_transcript(ledger, str(_EXAMPLES / "diagnosis.jsonl"), settings.folder())
    _print_diagnosis(ledger.view(next(summaries(ledger, RunFilter()))["run"]))


def _diagnosed_from_files(ledger: Ledger) -> None:
    _chapter("4. Causelog's own runner", "It diagnoses the TiDB incident from files, with no key and no server.")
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
    heading(f"Its expectations, from {_short(source)} to the rerun")
    print_fields({result["name"]: expectation_line(result) for result in fix["expectations"]})
    return fix


def _comment(ledger: Ledger) -> None:
    _chapter("6. The internal Jira comment", f"What {_TICKET} would get from that rerun. Nothing is sent.")
    say(plain_text(preview(ledger, _TICKET, LOCAL_CONSOLE), console().width))


def _sealed(ledger: Ledger, settings: Settings) -> None:
    _chapter("7. All of it is sealed")
    sealer = sealer_of(settings, ledger)
    sealer.seal()
    found = sealer.verify()
    say(f"{counted(found.events, 'event')} checked against the signed seal: {counted(len(found.faults), 'fault')}.")


def _what_next(db: str, fix: FixView) -> None:
    _chapter("Look for yourself")
    say(f"  demo={shlex.quote(db)}")
    for command in ("runs", f"show {fix['sourceRuns'][0]}", f"fix show {fix['id']}", f"report {_TICKET}"):
        say(f'  causelog {command} --db "$demo"')
