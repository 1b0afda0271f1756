"""The demo. It only calls the ordinary code, and prints what that gives."""

import shlex
from importlib.resources import files
from pathlib import Path

from rich.text import Text

from ..domain.filters import RunFilter
from ..domain.policy import Policy
from ..domain.values import Json
from ..ledger import fixes
from ..ledger.deliveries import preview
from ..ledger.ledger import Ledger
from ..ledger.queries import summaries
from ..projections.comment import LOCAL_CONSOLE
from . import demo_incident
from .fix_render import print_fix
from .fixes import read_proposal
from .jira_commands import print_comment
from .output import console, counted, heading, print_fields, say, styled
from .render import codes_of
from .settings import Settings
from .transcripts import import_file
from .wiring import opened, sealer_of

_EXAMPLES = Path(str(files("causelog.examples")))
_TICKET = "APID-29231"
_BUILD = "demo-fixed"


def run_demo(settings: Settings) -> str:
    """Gives the path of the demo's store."""
    db = _empty_store(settings)
    settings = settings.model_copy(update={"signing_key": None})  # a production key signs no demo
    say("Causelog demo. Every measurement in it is synthetic.", style="bold")
    with opened(db, str(_EXAMPLES / "before-fix.toml"), settings) as ledger:
        import_file(ledger, str(_EXAMPLES / "apid-29231.jsonl"), settings.folder())
    with opened(db, "default", settings) as ledger:
        runs = [summary["run"] for summary in summaries(ledger, RunFilter(ticket=_TICKET))][::-1]
        _where_they_broke(ledger, runs)
        _what_comes_back(ledger, runs)
        _one_that_goes_right(ledger, settings)
        _diagnosed_from_files(ledger)
        _fix_verified(ledger)
        _comment(ledger)
        _sealed(ledger, settings)
    _chapter("Look for yourself", f"  demo={shlex.quote(db)}")
    for command in ("runs", f"show {runs[2]}", "failures", f"report {_TICKET}"):
        say(f'  causelog {command} --db "$demo"')
    say("Or in a browser: causelog serve --demo")
    return db


def _empty_store(settings: Settings) -> str:
    path = settings.folder() / "demo.db"
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    return str(path)


def _chapter(title: str, *lines: str) -> None:
    say()
    console().rule(Text(title, "bold"), align="left", style="dim")
    for line in lines:
        say(line)


def _where_they_broke(ledger: Ledger, runs: list[str]) -> None:
    _chapter(
        f"1. Where {counted(len(runs), 'run')} of {_TICKET} broke",
        "They were imported under the policy from before the fix.",
    )
    for run in runs:
        view = ledger.view(run)
        failures = (failure for scenario in view["scenarios"] for failure in scenario["boundedFailures"])
        limits = [failure["code"] for failure in failures if failure["kind"] == "limit"]
        heading(run)
        print_fields({"  rejected": _rejections(view), "  cut short": ", ".join(limits) or None})


def _rejections(view: Json) -> list[str]:
    return [f"{rejection['type']}: {', '.join(codes_of(rejection))}" for rejection in view["rejections"]]


def _what_comes_back(ledger: Ledger, runs: list[str]) -> None:
    _chapter("2. What comes back", "The same steps are replayed under the default policy. Nothing is written.", "")
    replays = [ledger.replay(run, Policy()).as_json() for run in runs]
    print_fields({one["run"]: _divergence(one) for one in replays})
    for replayed in replays:
        if not replayed["identical"]:
            heading(f"{replayed['run']} gets its evidence back:")
        elif any(rejection["type"] == "checkpoint" for rejection in replayed["after"]["rejections"]):
            heading(f"{replayed['run']} keeps the ledger's own checkpoint:")
        else:
            continue
        changes = [change for change in replayed["changes"] if change["kind"] == "verdict"]
        verdicts = [f"{c['type']}: was {c['before']['verdict']}, now {c['after']['verdict']}" for c in changes]
        for scenario in replayed["after"]["scenarios"]:
            gates = [gate["reason"] for gate in scenario["gates"]]
            checkpoint = {"gate reasons": gates, "readback": scenario["readback"]}
            print_fields({"verdicts": verdicts, **_evidence(scenario), **checkpoint})


def _divergence(replayed: Json) -> Text:
    if replayed["identical"]:
        return styled("identical")
    return styled(f"diverges at step {replayed['firstDivergence']}", "yellow")


def _evidence(scenario: Json) -> Json:
    errors = (failure for failure in scenario["boundedFailures"] if failure["kind"] == "acquisition_error")
    return {
        "observations": [claim["statement"] for claim in scenario["observations"]],
        "refs": scenario["artifactRefs"],
        "errors": [f"{error['code']}: {error['detail']}" for error in errors],
    }


def _print_diagnosis(view: Json) -> None:
    fields = {"run": view["run"], "reported": view["context"], "refused": _rejections(view)}
    for scenario in view["scenarios"]:  # each of these incidents has one
        fields |= {
            "question": [asked["question"] for asked in scenario["questions"]],
            **_evidence(scenario),
            "status": scenario["status"],
            "attribution": scenario["attribution"],
        }
    reviews = [f"{review['decision']}: {review['note']}" for review in view["reviews"]]
    reply = (view["response"] or {}).get("customerReply")
    print_fields({**fields, "outcome": view["outcome"], "reply": reply, "review": reviews})


def _one_that_goes_right(ledger: Ledger, settings: Settings) -> None:
    _chapter("3. A diagnosis that goes right", "The ledger refuses an overclaim, and the agent repairs it.", "")
    import_file(ledger, str(_EXAMPLES / "diagnosis.jsonl"), settings.folder())
    _print_diagnosis(ledger.view(next(summaries(ledger, RunFilter()))["run"]))


def _diagnosed_from_files(ledger: Ledger) -> None:
    _chapter("4. Causelog's own runner", "It diagnoses a TiDB incident from files, with no key and no server.", "")
    _print_diagnosis(demo_incident.diagnose_bundled(ledger))


def _fix_verified(ledger: Ledger) -> None:
    _chapter("5. A fix is verified", "A replay cannot do that. A rerun at the cutoff, on the deployed build, can.", "")
    proposal = read_proposal(str(_EXAMPLES / "fix.toml"))
    statuses = {"after `fix add`": fixes.add_fix(ledger, proposal)["status"]}
    statuses["after `fix deployed`"] = fixes.deploy_fix(ledger, proposal.id, _BUILD)["status"]
    demo_incident.rerun_bundled(ledger, proposal.source_runs[0], _BUILD)
    fix = fixes.fix_view(ledger, proposal.id)
    print_fields({**statuses, "after `rerun`": fix["status"]})
    say()
    print_fix(fix)


def _comment(ledger: Ledger) -> None:
    _chapter("6. The internal Jira comment", f"This is what {_TICKET} would get. Nothing is sent.", "")
    print_comment(preview(ledger, _TICKET, LOCAL_CONSOLE))


def _sealed(ledger: Ledger, settings: Settings) -> None:
    _chapter("7. All of it is sealed")
    sealer = sealer_of(settings, ledger)
    sealer.seal()
    found = sealer.verify()
    say(f"{counted(found.events, 'event')} checked against the signed seal: {counted(len(found.faults), 'fault')}.")
