"""What a user writes to connect Causelog to Jira."""

import json
from importlib.resources import files
from pathlib import Path

import pytest

SECRET = "the webhook's secret"

on_cloud = pytest.mark.parametrize("fake", ["cloud"], indirect=True)


def configure(fake, provider=True, **settings):
    """Writes causelog.toml in the current folder. A setting of None is left out."""
    tables = {"jira": fake.table(**settings)}
    if provider:
        tables["providers.saved"] = {"kind": "files", "path": str(files("causelog.examples") / "tidb-incident")}
    lines = []
    for name, table in tables.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items() if value is not None)]
    Path("causelog.toml").write_text("\n".join(lines))
