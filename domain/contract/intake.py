"""From outside input to a submission: limits, odd values, masking, and the keys that reveal a resend.

A step is recorded with its verdict, accepted or rejected, because a replay under a fixed rule needs what was
refused. Steps count in the order of their arrival, never by `at`.

- A step holds up to 4 MiB in 64 levels, and a request up to 1,000 steps in 32 MiB. More is not recorded.
- After 10,000 steps, a run takes only a `review` and the steps that end it (`reserve`, `reconciliation`, `response`,
  `answer`, `abort`), and only if they are accepted.

Also not recorded: what is no JSON object, names no run, is for an erased run, or is not its sender's to send. A
run's id may not be `run:` with 32 hex digits, which is how the ledger names a run once it is erased.

NUL and 64-bit integers come back exactly. A lone surrogate becomes U+FFFD. `NaN`, `Infinity` and longer integers
become strings.

A step that is sent again is known by its `id`:

- With the `id` and content of an earlier one in its run and scenario, it gets the earlier verdict, with `duplicate:
  true`. Nothing is written.
- With the `id` of an accepted step and other content, it is rejected as `step_id_reused`.
- With the `id` of a rejected step and other content, it is judged anew.
- With no `id`, it is always judged. Only `import` recognizes it, by a running hash of its run's lines, so a file
  that has grown adds just what is new.

Content is compared after masking. Key order and spacing are no content; a given `at` is.
"""

import json
import math
import re
from hashlib import sha256
from typing import Any, NamedTuple

import orjson

from ..errors import TooLarge, UserError
from ..text import has_text, normalize
from ..values import Json, is_run_key
from .masking import mask_step, may_hold_secret

MAX_STEP_BYTES = 4 * 2**20
MAX_DEPTH = 64
MAX_REQUEST_STEPS = 1000
MAX_REQUEST_BYTES = 32 * 2**20
MAX_RUN_STEPS = 10_000
TOO_DEEP = f"The step is nested more than {MAX_DEPTH} levels deep. Flatten it."

_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(?P<opens>[\[{])|(?P<closes>[\]}])')
_PRUNED_DEPTH = 2 * MAX_DEPTH


class Submission(NamedTuple):
    """A step that may be recorded."""

    step: Json
    """As sent, masked."""
    size: int
    """In bytes, for the queues that it waits in."""
    key: str | None
    """Equal for a step and its duplicate. None where a step is always judged."""
    received: str | None = None
    """Stands in for a missing `at`."""
    person: str | None = None
    """The name of the person who sent it. Only the ledger sets this."""

    @property
    def run(self) -> str:
        return self.step["run"]


def step_type(step: Json) -> str:
    return normalize(text_field(step, "type"))


def text_field(fields: Any, name: str) -> str | None:
    """A non-blank text of a step whose shape is not checked, or not valid."""
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if type(value) is str and has_text(value) else None


def _parse_integer(digits: str) -> int | str:
    if len(digits) > 20:
        return digits
    number = int(digits)
    return number if -(2**63) <= number < 2**64 else digits


def _parse_real(digits: str) -> float | str:
    number = float(digits)
    return number if math.isfinite(number) else digits


_DECODER = json.JSONDecoder(parse_int=_parse_integer, parse_float=_parse_real, parse_constant=str)


def parse_json(data: bytes) -> Any:
    """Read outside JSON. Numbers that no reader could keep exactly stay as strings."""
    try:
        return _decode(data.decode("utf-8-sig", "surrogatepass"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableJson(line, "This is not UTF-8 text. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        reason = f"This is not JSON ({error.msg}, column {error.colno}). Give complete JSON objects, with no comments."
        raise UnreadableJson(error.lineno, reason) from None


def _decode(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        return _DECODER.decode(_prune(text))


def _prune(text: str) -> str:
    """Empty what is nested too deep to parse. Its step stays over the limit and is refused, but costs no other."""
    kept, depth, resume_at = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token.lastgroup == "opens":
            depth += 1
            if depth == _PRUNED_DEPTH:
                kept.append(text[resume_at : token.start()] + "[]")
        elif token.lastgroup == "closes":
            if depth == _PRUNED_DEPTH:
                resume_at = token.end()
            depth -= 1
    if depth >= _PRUNED_DEPTH:
        raise UnreadableJson(1, TOO_DEEP)
    return "".join([*kept, text[resume_at:]])


class TooDeep(UserError):
    def __init__(self) -> None:
        super().__init__(TOO_DEEP)


class UnreadableJson(UserError):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


def to_submission(value: Any, received: str | None = None) -> Submission:
    """Check a step against the limits, mask it and key it. Raises UserError for what is left unrecorded."""
    if not isinstance(value, dict):
        raise UserError('A step is one JSON object, such as {"type": "run", "run": "r1"}.')
    try:
        content = _encode(value)
    except orjson.JSONEncodeError:
        value = _mend(value, MAX_DEPTH)
        content = _encode(value)
    if _estimate_depth(content) > MAX_DEPTH:
        _check_depth(value)
    if may_hold_secret(content):
        value = mask_step(value)
        content = _encode(value)
    if text_field(value, "run") is None:
        raise UserError("The step names no run. Add `run`, a text that all steps of one diagnosis share.")
    if is_run_key(value["run"]):
        raise UserError("This run's id has the form of the ledger's own keys, and could name another run. Change it.")
    key = sha256(content).hexdigest()[:32] if text_field(value, "id") else None
    return Submission(value, len(content), key, received)


def _encode(step: Json) -> bytes:
    """Write a step as the JSON by which it is compared. Raises if that is over the size limit."""
    content = orjson.dumps(step, option=orjson.OPT_SORT_KEYS)
    if len(content) > MAX_STEP_BYTES:
        raise TooLarge(f"The step has {len(content):,} bytes, over the limit of 4 MiB. Send a more compact report.")
    return content


def _mend(value: Any, depth_left: int) -> Any:
    """Copy a value so that it can be written as UTF-8 JSON."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, int) and not isinstance(value, bool):
        return _parse_integer(str(value))
    if not isinstance(value, dict | list):
        return value
    if not depth_left:
        raise TooDeep
    if isinstance(value, list):
        return [_mend(item, depth_left - 1) for item in value]
    return {_mend(key, 0): _mend(item, depth_left - 1) for key, item in value.items()}


def _estimate_depth(content: bytes) -> int:
    """Give a quick upper bound of how deep JSON is nested.

    Each level has a bracket of its own that does not directly follow a sibling's.
    """
    opened = content.count(b"{") + content.count(b"[")
    return opened if opened <= MAX_DEPTH else opened - content.count(b"],[") - content.count(b"},{")


def _check_depth(step: Json) -> None:
    level: list[Any] = [step]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(item, dict | list)
        ]
        if not level:
            return
    raise TooDeep


class ImportKeys:
    """Keys each step that has no id by a running hash of its run's lines, so a file imports only once."""

    def __init__(self) -> None:
        self._hashes: dict[str, bytes] = {}

    def keyed(self, submission: Submission) -> Submission:
        line = submission.key.encode() if submission.key else _encode(submission.step)
        running = sha256(self._hashes.get(submission.run, b"") + line).digest()[:16]
        self._hashes[submission.run] = running
        return submission if submission.key else submission._replace(key=running.hex())
