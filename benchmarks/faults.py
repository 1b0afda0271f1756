"""Breaks real servers under load, and then checks that nothing was lost. Exits 1 if a check fails.

The seed fixes the steps and the order of the faults. Timing is the machine's.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from faults_load import Load
from faults_rigs import PostgresRig, SqliteRig

from support.causelog import samples
from support.servers import eventually

RIGS = {"postgres": PostgresRig, "sqlite": SqliteRig}
OF_WRITERS = ("api", "import")


def storm(rig, rounds):
    """Each round has every fault once. Steps are acknowledged before and after each. Gives the log."""
    load = rig.load = Load(rig.servers, rig.token, Random(rig.random.random()), rig.agent_settings())
    rig.callback(load.agent.kill_gateway)

    def progress():
        goal = len(load.acknowledged) + 50
        eventually(lambda: len(load.acknowledged) >= goal or load.errors, 60)

    load.start()
    for _ in range(rounds):
        for fault in rig.random.sample(rig.FAULTS, len(rig.FAULTS)):
            progress()
            getattr(rig, fault)()
    progress()
    load.stop()
    with rig.servers[-1].client(rig.token) as client:
        eventually(lambda: is_sealed(client))
        return whole_log(client)


def is_sealed(client):
    found = samples(client)
    return found["causelog_sealed_events"] == found["causelog_log_events"]


def whole_log(client):
    events = []
    while page := client.get("/v1/events", params={"after": len(events), "limit": 1000}).json()["events"]:
        events += page
    return events


def step_faults(rig, events):
    codes = defaultdict(list)
    for body in (event["body"] for event in events if "step" in event["body"] and event["arrival"] in OF_WRITERS):
        codes[body["step"]["id"]].append(sorted(violation[0] for violation in body["violations"]))
    yield from (f"{name} is in the log {len(found)} times" for name, found in codes.items() if len(found) > 1)
    yield from (f"{name} was imported, and is lost" for name in rig.imported if name not in codes)
    for name, verdict in rig.load.acknowledged:
        if name not in codes:
            yield f"{name} was acknowledged, and is lost"
        elif sorted(violation["code"] for violation in verdict["violations"]) != codes[name][0]:
            yield f"{name} is in the log with another verdict than its writer got"


def steps_by_run(events):
    runs = defaultdict(list)
    for step in (event["body"]["step"] for event in events if "step" in event["body"]):
        runs[step["run"]].append(step)
    return runs


def trace_faults(rig, events):
    runs = steps_by_run(events)
    if not rig.load.exporter.runs:
        yield "no trace was acknowledged"
    for run in rig.load.exporter.runs:
        if (types := [step["type"] for step in runs[run]]) != ["run", "tool_call", "answer"]:
            yield f"the trace {run} became the steps {types}"


def outbox_faults(rig, events):
    runs = steps_by_run(events)
    for run, results in rig.load.agent.results.items():
        recorded = [step["output"] for step in runs[run] if step["type"] == "tool_call"]
        if not results or recorded != results:
            yield f"{run} has {len(recorded)} calls, which are not the agent's {len(results)} in their order"


def feed_faults(rig, events):
    if [event["position"] for event in events] != list(range(1, len(events) + 1)):
        yield "the positions have a gap"
    if rig.load.followed != events:
        yield f"the reader saw {len(rig.load.followed)} events, which are not the log's {len(events)}"


def verify_faults(rig, events):
    done = rig.command("verify", "--json")
    if done.returncode or json.loads(done.stdout)["sealed"] != len(events):
        yield (done.stdout + done.stderr).decode()


def replay_faults(rig, events):
    done = rig.command("replay", "--all", "--json")
    if done.returncode not in (0, 1):
        yield done.stderr.decode()
        return
    runs = json.loads(done.stdout)["runs"]
    yield from (f"{run['run']} diverges" for run in runs if not run["identical"])
    if len(runs) != len({event["subject"] for event in events if "step" in event["body"]}):
        yield f"only {len(runs)} runs were replayed"


def worker_faults(rig, _):
    yield from (f"both replicas ran {worker}" for worker in set(rig.load.overlaps))
    if not rig.load.looks:
        yield "the replicas never said which workers they ran"


def server_faults(rig, _):
    yield from rig.load.errors
    for server in rig.servers:
        if code := server.stop():
            yield f"a replica exited with {code}"
        yield from (json.dumps(line) for line in server.logged() if "frames" in line)


CHECKS = {
    "each acknowledged step is there once, with its verdict": step_faults,
    "each acknowledged trace became one whole run": trace_faults,
    "each call through the gateway or the hook is there once, in order": outbox_faults,
    "the reader of the feed missed nothing": feed_faults,
    "verify passes, and all is sealed": verify_faults,
    "every run replays identically": replay_faults,
    "each worker ran on one replica at a time": worker_faults,
    "the only errors were 503s, and the servers stop cleanly": server_faults,
}


def passes(store, folder, seed, rounds):
    started = time.monotonic()
    with RIGS[store](folder, Random(seed)) as rig:
        rig.start()
        events = storm(rig, rounds)
        found = {name: list(check(rig, events)) for name, check in CHECKS.items()}
    verdicts = Counter("duplicate" if v["duplicate"] else v["verdict"] for _, v in rig.load.acknowledged)
    print(f"{store}: seed {seed}, {rounds} x ({', '.join(rig.FAULTS)}), {time.monotonic() - started:.0f} s")
    print(f"  {len(events):,} events; answers: {dict(verdicts)}; retries: {dict(rig.load.refusals)}")
    calls = {run: len(results) for run, results in rig.load.agent.results.items()}
    print(f"  {len(rig.load.exporter.runs):,} traces; tool calls: {calls}")
    for name, faults in found.items():
        print(f"  {'FAILED' if faults else 'ok':6}  {name}", *faults[:5], sep="\n          ", flush=True)
    return not any(found.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5, help="how often each fault happens")
    parser.add_argument("--store", choices=RIGS, help="only this one")
    options = parser.parse_args()
    # The replicas must see neither the settings nor the causelog.toml of whoever runs this.
    for name in [name for name in os.environ if name.startswith("CAUSELOG_")]:
        del os.environ[name]
    os.chdir(folder := Path(tempfile.mkdtemp(prefix="causelog-faults-")))
    print(f"The servers' logs are in {folder}, and stay there if a check fails.", flush=True)
    stores = [options.store] if options.store else list(RIGS)
    failed = [store for store in stores if not passes(store, folder / store, options.seed, options.rounds)]
    if failed:
        sys.exit(f"Failed on {' and '.join(failed)}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
