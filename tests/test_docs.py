"""The docs are followed as a user would: a page's `sh` and `console` blocks run in order, in an empty folder.

In a `console` block, a command starts with `$ ` and must print the lines below it, where `...` stands for any text. It
must exit 0, unless it ends in a comment such as `# exits 1`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from causelog.runner.playbook.spec import load_playbooks
from support.causelog import COMMAND

ROOT = Path(__file__).parents[1]
PAGES = sorted(str(path.relative_to(ROOT)) for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")))
END = "--- end of command, with exit code"


class Command(NamedTuple):
    line: str
    shown: str = "..."

    @property
    def exit_code(self):
        stated = re.search(r"# exits (\d+)$", self.line)
        return stated[1] if stated else "0"


def read_blocks(page, *languages):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return [(language, text) for language, text in blocks if language in languages]


def read_commands(page):
    commands = []
    for language, text in read_blocks(page, "sh", "console"):
        if language == "sh":
            commands.append(Command(f"set -e\n{text}set +e"))
        else:
            commands += [Command(*part.split("\n", 1)) for part in re.split(r"^\$ ", text, flags=re.M)[1:]]
    return commands


def is_shown(printed, shown):
    """Spacing may differ, since a table's columns follow its widest row."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


def read_anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(read_commands, PAGES)))
def test_the_commands_of_a_page_print_what_it_shows(page):
    commands = read_commands(page)
    script = "exec 2>&1\n" + "".join(f'{command.line}\necho "{END} $?"\n' for command in commands)
    environment = {**os.environ, "PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True, timeout=300)

    assert done.returncode == 0, done.stdout[-2000:]
    for command, (printed, code) in zip(commands, re.findall(rf"(.*?){END} (\d+)\n", done.stdout, re.S), strict=True):
        assert code == command.exit_code, f"$ {command.line}\n{printed}"
        assert is_shown(printed, command.shown), f"$ {command.line}\n{printed}"


def test_output_that_differs_from_the_page_is_noticed():
    assert is_shown("4 of 5\nfound  in it\n", "4 of ...\nin it\n")
    assert not is_shown("3 of 5\nfound in it\n", "4 of ...\nin it\n")
    assert not is_shown("4 of 5\nand more\n", "4 of 5\n")


def test_the_playbook_of_the_guide_loads(tmp_path):
    (tmp_path / "mine.toml").write_text(read_blocks("docs/guides/extend.md", "toml")[0][1])

    assert "node-memory" in [playbook.name for playbook in load_playbooks([tmp_path])]


@pytest.mark.parametrize("page", PAGES)
def test_the_links_of_a_page_lead_somewhere(page):
    path, broken = ROOT / page, []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", path.read_text()):
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in read_anchors(target)):
            broken.append(f"{name}#{anchor}")

    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()

    assert [page for page in PAGES if f"({page})" not in readme] == ["README.md"]


def test_the_reference_is_what_the_code_generates():
    done = subprocess.run([sys.executable, ROOT / "docs/generator", "--check"], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
