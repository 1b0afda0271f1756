"""What `verify` and `verify-bundle` print."""

from datetime import timedelta

from ...domain.text import counted, excerpt
from ...ledger.integrity.bundle_stamps import RunWitnessed
from ...ledger.integrity.bundles import Bundle
from ...ledger.integrity.findings import Verification, Witnessed
from ...ledger.integrity.reproduce import BundleAudit
from .runs import print_replay
from .terminal import say


def print_verification(found: Verification) -> None:
    for fault in found.faults:
        say(f"FAULT: {fault}", style="red")
    if found.faults:
        return
    if not found.events:
        say("The store is empty. Only a seal that you kept, given as --against, can show that it always was.")
        return
    seals = f", {counted(found.seals, 'seal')}" if found.signatures_checked else ""
    index = " and the index" if found.index_checked else ""
    say(f"Verified {counted(found.events, 'event')}{seals}{index}.", style="green")
    if found.seals and not found.signatures_checked:
        say("No key is here, so no signature was checked. Give --key to check them.", style="yellow")
    for witnessed in found.witnessed:
        _print_witnessed(witnessed, found.events)
    for restore in found.restores:
        say(f"A restore gave up sealed history before position {restore['position']}: {restore['reason']}")
    if found.erased_runs:
        say(f"Erased, with the erasure on record: {counted(found.erased_runs, 'run')}.")
    if unsealed := found.events - found.sealed:
        say(
            f"No seal covers the last {counted(unsealed, 'event')} yet, so a forgery there would not show.",
            style="yellow",
        )


def _print_witnessed(witnessed: Witnessed, events: int) -> None:
    covered, wait = witnessed["events"], witnessed["longestWait"]
    which = "The whole log" if covered == events else f"The first {counted(covered, 'event')}"
    say(f"{which} existed by {witnessed['existedBy']}, according to {witnessed['witness']}.", style="green")
    if wait:
        event = f"position {wait['position']}, recorded at {wait['recordedAt']}"
        say(f"  The longest wait for a stamp was {timedelta(seconds=wait['seconds'])}, at {event}.")
    if covered < events:
        say(f"  It has not stamped the last {counted(events - covered, 'event')}.", style="yellow")


def print_audit(audit: BundleAudit, bundle: Bundle) -> None:
    held = f"all {counted(len(bundle.history), 'event')} that the run had at {audit['completeAt']}"
    say(f"Authentic. The bundle is signed, and holds {held}.", style="green")
    for witnessed in audit["witnessed"]:
        _print_run_witnessed(witnessed)
    if bundle.stamps and not audit["witnessed"]:
        say(f"Not checked: its {counted(len(bundle.stamps), 'stamp')}. Give --time-root or --witness.", style="yellow")
    for false in audit["falseReceipts"]:
        specific = f"{excerpt(false['text'])} in {false['path']} of step {false['step']}"
        say(f"FAULT: the receipt of {specific} names a place that does not hold what it says.", style="red")
    if audit["receipts"] and not audit["falseReceipts"]:
        say(f"{counted(audit['receipts'], 'receipt')}: each place holds what its receipt says.", style="green")
    replayed = audit["replay"]
    if replayed is None:
        say(
            "Not replayed: its ruleset is from a newer Causelog. Upgrade Causelog to check its verdicts.",
            style="yellow",
        )
    elif replayed["after"]["erased"]:
        say("The run was erased, so there are no steps to replay.")
    elif replayed["identical"]:
        say("Reproduced: the run's own ruleset gives every recorded verdict.", style="green")
        print_replay(replayed)
    else:
        say("Not reproduced: the run's own ruleset gives other verdicts than those recorded.", style="yellow")
        print_replay(replayed)


def _print_run_witnessed(witnessed: RunWitnessed) -> None:
    say(f"The run existed by {witnessed['existedBy']}, according to {witnessed['witness']}.", style="green")
    if witnessed["diagnosisExistedBy"] != witnessed["existedBy"]:
        say(f"  Its diagnosis, without what was added later, existed by {witnessed['diagnosisExistedBy']}.")
