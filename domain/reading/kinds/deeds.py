"""The sorts of change that an answer may say it made, and how a call that made each looks."""

import re
from dataclasses import dataclass

from ..evidence.index import Part, StepIndex


@dataclass(frozen=True)
class Deed:
    said: str  # a pattern for the verb in an answer
    called: str  # a pattern for a tool's name or a command that does it
    has_one_target: bool = False
    is_everyday: bool = False  # the verb is also used of things that change nothing


_WRITES = (
    r"write|set|update|patch|apply|edit|put|replace|configure|change|modify|create|add|upgrade|alter|annotate|label"
    r"|sed -i|tee|enable|disable|insert|fix|scale|resize"
)
DEEDS = {
    "restart": Deed(
        r"restarted|bounced|rebooted|recycled|reloaded",
        r"restart|reboot|bounce|recycle|reload|delete pods?|(?:re)?start|kill|compose up",
        has_one_target=True,
    ),
    "scale": Deed(r"scaled", r"(?:auto)?scale|resize|(?:patch|set|update|apply|edit)\b.{0,200}replicas", True),
    "rollback": Deed(
        r"rolled(?: [\w`-]++){0,4}? back|reverted|downgraded",
        r"roll ?back|undo|revert|restore|(?:re)?deploy(?! ?/)|set image|downgrade|helm upgrade",
        has_one_target=True,
    ),
    "deploy": Deed(r"(?:re-?)?deployed|rolled out|upgraded", rf"(?:re)?deploy|rollout|install|restart|sync|{_WRITES}"),
    "delete": Deed(
        r"deleted|purged|flushed|truncated|killed|terminated|evicted|pruned",
        r"delete|del|rm|remove|purge|flush\w*|truncate|p?kill|terminate|evict|prune|clean\w*|clear|drop|drain|stop",
    ),
    "drain": Deed(r"drained|(?:un)?cordoned", r"drain|(?:un)?cordon|taint", has_one_target=True),
    "failover": Deed(r"failed over|promoted", r"fail ?over|promote|switchover", has_one_target=True),
    "configure": Deed(
        r"patched|reconfigured|rewrote|disabled|(?:re-?)?enabled|rotated|renewed|bumped|resized|increased|decreased",
        rf"{_WRITES}|rotate|renew|toggle|rm|delete",
    ),
    "change": Deed(
        r"updated|changed|set|raised|lowered|reduced|applied|edited|added|created|corrected|fixed|restored|replaced"
        r"|removed|cleared|freed|started|stopped|wrote",
        rf"{_WRITES}|delete|rm|remove|clear|(?:re)?start|stop|restore|rollback|undo|deploy|kubectl run|debug|mv|cp",
        is_everyday=True,
    ),
}
_ANY_CHANGE = Deed("", DEEDS["change"].called)
_COMMAND_KEY = re.compile(
    r"commands?|cmd|action|operation|op|verb|args|argv|script|method|sql|statement|code|input|chars"
)
_ONLY_READS = re.compile(
    r"(?:^|[ _.-])(?:get|list|describe|read|fetch|show|search|query|check|count|history|status|think)\b"
)
# What a command merely searches for or prints, and what names an object of Kubernetes, is not done.
_NOT_DONE = re.compile(
    r"\b(?:e?grep|rg|awk|jq|echo|get|describe|logs|top|explain|can-i|rollout (?:status|history))\b[^;&\n]*+|#[^\n]*+"
    r"|\bselect\b(?! pg_(?:terminate|cancel|reload|promote))[^;]*+|[^;&\n]{0,300}--(?:dry-run|help)[^;&\n]*+"
)
_FAILURE = re.compile(
    r"\A\W{0,5}(?:error|failed|forbidden|denied|unauthorized)\b|^error from server|permission denied"
    r"|\b(?:exit(?:ed with)? (?:code|status)|returncode)\W{1,3}[1-9]|^(?:success|ok): false|^iserror: true",
    re.MULTILINE,
)
_COMMAND_REACH = 4000


def find_deed(index: StepIndex, deed: Deed, *, about_settings: bool = False) -> tuple[Part, int, int] | None:
    """Find where a call, or a review's note, does a deed. A setting can also be rolled back by writing it."""
    words = f"{deed.called}|{_WRITES}" if about_settings else deed.called
    if index.records_action:
        words = rf"{deed.said}|(?:{words})(?:ed|d|ing)?"
    pattern = re.compile(rf"(?<![a-z-])(?:{words})(?![a-z])")
    for part, start, text in index.keep("commands", lambda: _commands(index)):
        if found := pattern.search(text):
            return part, start + found.start(), start + found.end()
    return None


def changes_something(index: StepIndex) -> bool:
    if index.type != "tool_call":
        return False
    return index.keep("changes", lambda: find_deed(index, _ANY_CHANGE) is not None and not did_fail(index))


def did_fail(index: StepIndex) -> bool:
    """Whether a call failed, also where only its output says so."""
    return index.failed or (index.output is not None and _FAILURE.search(index.output.lower, 0, 300) is not None)


def _commands(index: StepIndex) -> list[tuple[Part, int, str]]:
    """The texts of a step that say what it does, each with its place, and with words set apart by spaces."""
    commands: list[tuple[Part, int, str]] = []
    for part in index.parts:
        if part.origin == "review":
            commands.append((part, 0, part.lower[:_COMMAND_REACH]))
        elif part.origin == "request" and part.leaves and part.leaves[0].path == "/tool":
            spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", index.tool[:200]).lower()
            if not _ONLY_READS.search(spaced) and not re.search(r"todo|stdin|topic$|plan|note", spaced):
                commands.append((part, 0, spaced))
        elif part.origin == "request" and "think" not in index.tool.lower():
            commands += _command_arguments(part)
    return commands


def _command_arguments(part: Part) -> list[tuple[Part, int, str]]:
    leaves = [
        leaf
        for leaf in part.leaves[:200]
        if leaf.key is None
        or _COMMAND_KEY.fullmatch(leaf.parent.rpartition("/")[2] if type(leaf.key) is int else str(leaf.key))
    ]
    if not leaves:
        return []
    start, end = leaves[0].start, leaves[-1].start + len(leaves[-1].value)
    text = part.lower[start:end][:_COMMAND_REACH]
    if type(leaves[-1].key) is int:
        text = text.replace("\n", " ")  # the words of one command
    return [(part, start, _NOT_DONE.sub(lambda skipped: " " * len(skipped[0]), text).replace("_", " "))]
