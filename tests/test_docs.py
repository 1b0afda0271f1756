"""The docs are followed as a user would: each page's `sh` blocks run in order, in an empty folder."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from causelog.domain.contract.policy import Policy
from causelog.domain.contract.steps import STEPS, step_schema
from support.causelog import COMMAND

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def script(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", PAGES[page].read_text(), re.M | re.S))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(filter(script, PAGES)))
def test_the_commands_of_a_page_work(page):
    environment = {**os.environ, "PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script(page)], env=environment, capture_output=True, text=True, timeout=300)

    assert done.returncode == 0, done.stdout[-2000:] + done.stderr


@pytest.mark.parametrize("page", sorted(PAGES))
def test_the_links_of_a_page_lead_somewhere(page):
    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", PAGES[page].read_text()):
        target = PAGES[page].parent / name if name else PAGES[page]
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")

    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text()

    assert [path.name for path in ROOT.glob("docs/*.md") if f"(docs/{path.name})" not in readme] == []


def test_the_contract_names_every_field_value_and_policy_key():
    names = {*STEPS, *Policy.model_fields}
    for schema in map(step_schema, STEPS):
        for shape in (schema, *schema.get("$defs", {}).values()):
            for name, field in shape["properties"].items():
                names.update([name], *(part.get("enum", ()) for part in (field, *field.get("anyOf", ()))))

    assert names - set(re.findall(r"\w+", PAGES["contract.md"].read_text())) == set()
