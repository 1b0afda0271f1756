"""The page of rules. Each has the example that the tests judge, with the message that the ledger gives for it."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from blocks import list_as_code, section

from causelog.domain.contract import codes
from causelog.domain.contract.meanings import REFUSED_WHEN

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.code_examples import EXAMPLES, Example
from support.judging import judged

_INTRODUCTION = """A verdict names each rule by its code. The first two apply to every agent, and
most of the others only to [structured runs](../concepts.md#two-kinds-of-run). Each example shows what changes from a
refused step to its repair, and is synthetic. Words such as "admitted" are defined under [Terms](#terms)."""


def write_rules() -> Iterator[str]:
    yield from ("# Rules", _INTRODUCTION)
    for title, group in codes.GROUPS.items():
        yield f"## {title}"
        for code in get_args(group):
            yield from _describe_rule(code)
    yield from section("What is looked up", "domain.reading", "domain.rules.grounding")
    yield from section("Specifics and receipts", "domain.reading.findings:Specific", "domain.reading.findings:Receipt")
    yield from section("The order of steps", "domain.rules.order")
    yield from section("What a handoff keeps", "domain.rules.evidence")
    yield from section("Terms", "domain.rules.support", "domain.rules.tidb.workload")
    yield from section("Rulesets", "domain.rules.rulesets")


def _describe_rule(code: codes.Code) -> Iterator[str]:
    example = EXAMPLES[code]
    verdicts, _ = judged([*example.before, example.refused], rules=max(example.rulesets))
    message = next(violation.message for violation in verdicts[-1].violations if violation.code == code)
    before = list_as_code(step["type"] for step in example.before) or "no other step"
    yield from (f"### `{code}`", REFUSED_WHEN[code], _say_where_it_applies(code, example))
    yield f"After {before}, the ledger refuses this `{example.refused['type']}`:"
    yield f"> {message}"
    yield "\n".join(["```diff", *_list_changes(example), "```"])
    yield "<details><summary>The refused step, and then its repair</summary>"
    yield from (f"```json\n{_write_json(step)}\n```" for step in (example.refused, *example.repair))
    yield "</details>"


def _say_where_it_applies(code: codes.Code, example: Example) -> str:
    waivable = [rules for rules in example.rulesets if code in codes.WAIVABLE[rules]]
    only = f"Only ruleset {example.rulesets[0]} has it. " if len(example.rulesets) == 1 else ""
    if not waivable:
        return f"{only}It cannot be waived."
    under = f" under ruleset {waivable[0]}" if len(waivable) < len(example.rulesets) else ""
    return f"{only}A policy can waive it{under}."


def _list_changes(example: Example) -> Iterator[str]:
    *missing, repaired = example.repair
    yield from (f"+ first, a step of type {step['type']}" for step in missing)
    if repaired["type"] != example.refused["type"]:
        yield from (f"- a step of type {example.refused['type']}", f"+ a step of type {repaired['type']}")
        return
    old, new = dict(_list_values(example.refused)), dict(_list_values(repaired))
    yield from (f"- {path}: {value}" for path, value in old.items() if new.get(path) != value)
    yield from (f"+ {path}: {value}" for path, value in new.items() if old.get(path) != value)


def _list_values(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict):
        for key, item in value.items():
            yield from _list_values(item, f"{path}.{key}" if path else key)
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _list_values(item, f"{path}[{index}]")
    else:
        yield path, _write_json(value)


def _write_json(value: Any) -> str:
    return re.sub(r"x{1000,}", lambda filler: f"({len(filler[0]):,} characters)", json.dumps(value))
