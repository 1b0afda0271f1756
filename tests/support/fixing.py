"""Runs before and after a fix, and one way to work with fixes through the command line or the API."""

import json
from pathlib import Path
from urllib.parse import quote

from . import steps as s

CUTOFF = "2026-07-30T10:00:00Z"
BAD_REF = "diagnostic_artifactrefs_invalid"
EXPECT = {
    "absent_codes": [BAD_REF],
    "artifact_refs": [s.CPU, s.TOP],
    "errors_kept": [s.AUTH_ERROR["code"]],
    "closed_by": "packet",
}
PROPOSAL = {"id": "refs", "owner": "agents", "problem": "Opaque refs.", "source_runs": ["source"], "expect": EXPECT}
BAD_HANDOFF = s.handoff(artifactRefs=["/tmp/cpu.json"])
OPENING = [s.route(), s.question(), s.acquisition_error()]
INCONCLUSIVE = [
    s.reconciliation(outcome="inconclusive"),
    s.response(outcome="inconclusive", findings=[{"scenario": "s1", "status": "inconclusive", "text": "Unknown."}]),
]
BROKEN = [*OPENING, BAD_HANDOFF, s.reserve(), *INCONCLUSIVE]
GOOD = [*OPENING, *s.QUERIES, s.handoff(), s.packet(), s.reconciliation(), s.response()]


def transcript(name, body, **start):
    return [{**step, "run": name} for step in (s.run(**{"cutoff": CUTOFF, **start}), *body)]


def rerun(name, body=GOOD, **start):
    """As an outside runner would send it."""
    return transcript(name, body, **{"purpose": "replay", "rerunOf": "source", "build": "b2", **start})


class Refused(Exception):
    pass


def as_toml(proposal):
    def lines(table):
        return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items() if key != "expect"]

    return "\n".join([*lines(proposal), "[expect]", *lines(proposal["expect"])])


class ByCommand:
    def __init__(self, cli, db):
        self._cli, self._db = cli, db

    def _call(self, *arguments, **more):
        done = self._cli(*arguments, "--db", self._db, **more)
        if done.code:
            assert done.code == 2, done
            raise Refused(done.err)
        return done

    def record(self, steps):
        self._call("import", "-", stdin=steps)

    def add(self, **changes):
        Path("fix.toml").write_text(as_toml({**PROPOSAL, **changes}))
        return self._call("fix", "add", "fix.toml", "--json").json

    def deployed(self, build="b2", fix="refs"):
        return self._call("fix", "deployed", fix, "--build", build, "--json").json

    def show(self, fix="refs"):
        return self._call("fix", "show", fix, "--json").json

    def all(self):
        return self._call("fix", "list", "--json").json["fixes"]


class ByApi:
    def __init__(self, client):
        self._client = client

    def _call(self, method, path, body=None):
        response = self._client.request(method, f"/v1/{path}", json=body)
        if not response.is_success:
            assert response.is_client_error, response.text
            raise Refused(response.json()["detail"])
        return response.json()

    def record(self, steps):
        self._call("POST", "steps", steps)

    def add(self, **changes):
        return self._call("POST", "fixes", {**PROPOSAL, **changes})

    def deployed(self, build="b2", fix="refs"):
        return self._call("POST", f"fixes/{quote(fix, safe='')}/deployed", {"build": build})

    def show(self, fix="refs"):
        return self._call("GET", f"fixes/{quote(fix, safe='')}")

    def all(self):
        return self._call("GET", "fixes")["fixes"]
