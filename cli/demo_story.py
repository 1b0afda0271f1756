"""The demo. It only calls the ordinary code, and prints what that gives."""

import shlex
from importlib.resources import files
from pathlib import Path

from ..domain.filters import RunFilter
from ..domain.policy import Policy
from ..domain.values import Json
from ..ledger import fixes
from ..ledger.deliveries import ticket_views
from ..ledger.ledger import Ledger
from ..ledger.queries import summaries
from ..projections.comment import ticket_comment
from ..projections.comment_text import plain_text
from . import demo_incident
from .fixes import read_proposal
from .output import counted, heading, print_fields, print_table, say, styled
from .render import codes_of, print_fix, print_replay, print_run, print_scenario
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
        _sealed(ledger, settings)
    heading("Look for yourself")
    for command in ("runs", f"show {runs[2]}", f"report {_TICKET}"):
        say(f"  causelog {command} --db {shlex.quote(db)}")
    return db


def _empty_store(settings: Settings) -> str:
    path = settings.folder() / "demo.db"
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    return str(path)


def _where_they_broke(ledger: Ledger, runs: list[str]) -> None:
    heading(
        f"1. {counted(len(runs), 'run')} of {_TICKET}, imported under the policy from before the fix. Where each broke:"
    )
    rows = [(run, *problem) for run in runs for problem in _problems(ledger.view(run))]
    print_table(("run", "step", "what the ledger says"), rows, whole=("run",))


def _problems(view: Json) -> list[tuple[str, list[str]]]:
    rejected = [(f"{r['type']} rejected", codes_of(r)) for r in view["rejections"]]
    limits = [f["code"] for scenario in view["scenarios"] for f in scenario["boundedFailures"] if f["kind"] == "limit"]
    return rejected or [("reserve", limits)]


def _what_comes_back(ledger: Ledger, runs: list[str]) -> None:
    heading("2. The same steps, replayed under the default policy:")
    replays = [ledger.replay(run, Policy()).as_json() for run in runs]
    for replayed in replays:
        print_replay(replayed)
    for replayed in replays:
        if not replayed["identical"]:
            heading(f"What comes back for {replayed['run']}:")
        elif any(rejection["type"] == "checkpoint" for rejection in replayed["after"]["rejections"]):
            heading(f"The runner's checkpoint of {replayed['run']} was refused. The ledger's own reads back:")
        else:
            continue
        for scenario in replayed["after"]["scenarios"]:
            print_scenario(scenario)


def _one_that_goes_right(ledger: Ledger, settings: Settings) -> None:
    heading("3. A diagnosis that goes right, once its overclaim is refused and repaired:")
    import_file(ledger, str(_EXAMPLES / "diagnosis.jsonl"), settings.folder())
    view = ledger.view(next(summaries(ledger, RunFilter()))["run"])
    print_run(view)
    print_fields({"refused on the way": [f"{r['type']}: {', '.join(codes_of(r))}" for r in view["rejections"]]})


def _diagnosed_from_files(ledger: Ledger) -> None:
    heading("4. Causelog's own runner diagnoses a TiDB incident from files, with no key and no server:")
    print_run(demo_incident.diagnose_bundled(ledger))


def _fix_verified(ledger: Ledger) -> None:
    heading("5. A replay cannot verify a fix. A rerun at the cutoff, on the deployed build, can:")
    proposal = read_proposal(str(_EXAMPLES / "fix.toml"))
    say("  added:     ", styled(fixes.add_fix(ledger, proposal)["status"]))
    say("  deployed:  ", styled(fixes.deploy_fix(ledger, proposal.id, _BUILD)["status"]))
    demo_incident.rerun_bundled(ledger, proposal.source_runs[0], _BUILD)
    fix = fixes.fix_view(ledger, proposal.id)
    say("  rerun:     ", styled(fix["status"]), "\n")
    print_fix(fix)
    heading(f"6. The internal Jira comment that {_TICKET} would get. Nothing is sent:")
    say(plain_text(ticket_comment(ticket_views(ledger, _TICKET))))


def _sealed(ledger: Ledger, settings: Settings) -> None:
    heading("7. All of it is sealed:")
    sealer = sealer_of(settings, ledger)
    say(sealer.seal().note)
    found = sealer.verify()
    say(f"Verified {counted(found.events, 'event')}: {counted(len(found.faults), 'fault')}.")
