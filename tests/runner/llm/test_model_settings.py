import subprocess
import sys

import pytest

from causelog.domain.errors import UserError
from causelog.providers.options import Setup
from causelog.runner.llm import model_agents
from causelog.runner.llm.settings import read_model_settings


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("gpt", "must be a table"),
        ({}, "name`: Field required"),
        ({"name": "m"}, "OPENAI_API_KEY is not set"),
        ({"name": "m", "api": "anthropic"}, "ANTHROPIC_API_KEY is not set"),
        ({"name": "m", "api_key": "k"}, "api_key`: unknown key"),
        ({"name": "m", "url": "localhost:8080"}, "must start with http"),
        ({"name": "m", "prompts": "."}, "must hold some of common.md, router.md"),
    ],
)
def test_a_faulty_table_is_named_with_its_repair(tmp_path, table, message):
    with pytest.raises(UserError, match=rf"^\[agents\.model\].*{message}"):
        model_agents(table, tmp_path, {})


def test_an_own_prompt_replaces_only_its_role_however_it_was_saved(tmp_path):
    (tmp_path / "response.md").write_bytes("Be brief.\r\n".encode("utf-8-sig"))
    table = {"name": "m", "url": "http://127.0.0.1:8080"}
    own, shipped = (
        read_model_settings(Setup("", table | more, tmp_path, {})).prompts for more in ({"prompts": "."}, {})
    )
    assert [role for role in own if own[role] != shipped[role]] == ["response"]
    assert own["response"].endswith("\n\nBe brief.\n")


def test_without_the_extra_the_package_imports_and_says_what_to_install():
    code = (
        "import sys; sys.modules['pydantic_ai'] = None; from causelog.runner.llm import model_agents;"
        "model_agents({'name': 'm'}, None, {'OPENAI_API_KEY': 'k'})"
    )
    assert (
        "UserError: Model agents need the extra"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
