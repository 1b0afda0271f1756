"""Names: pods, hosts, files, versions, hashes, error codes and metrics."""

import re
from functools import cached_property

from ..entities import HASH, POD
from ..evidence.document import Extent
from ..evidence.index import Part, StepIndex
from ..findings import Status
from ..name_forms import find_exactly, find_name, find_respelled, find_token
from ..stance import Stance
from ..units import COMPOUND_DURATION, units_of
from ..words import WORD
from .lookup import Lookup, Setting
from .vocabulary import (
    KIND_AFTER,
    KIND_BEFORE,
    OOM_KILL,
    SIGN_OF_AN_OOM_KILL,
    is_adjective,
    is_common_knowledge,
    is_english_compound,
    is_vocabulary,
)

# Links, placeholders, "24/7" and a subnet are not looked up.
_PASSED_OVER = re.compile(
    r"(?<=\])\([^()\s]{1,2000}+\)|\bhttps?://[^\s`\"'<>)\]]++|<[\w -]{1,40}+>|<<[^<>]{1,500}+>>|\[masked\]"
    r"|\b24/7\b|\b[\d.]{5,12}\.0/\d\d?\b"
)
_PART = r"[A-Za-z\d_]++(?:(?:[.@]|--?)[A-Za-z\d_]++)*+"
_PATH = rf"(?<![/)%*`])(?:/\.?{_PART})++"
_PORT = r":\d{2,5}+(?![\w.:]\d|[A-Za-z%])"
# Most of a text is such words. One is a name only where it is set off, or is given a kind, as in "the cart service".
_GIVEN_A_KIND = rf"(?:(?<=[Tt]he )|(?<=[Tt]he \*\*))[A-Za-z]++(?i:{KIND_AFTER.pattern})"
_ORDINARY_WORD = rf"(?<![`/:=.])(?!{_GIVEN_A_KIND})[A-Za-z][a-z]*+(?![A-Z\d_]|[-.@:][\w-])"
_TOKEN = re.compile(rf"(?<![A-Za-z\d_])(?:{_PATH}|(?!{_ORDINARY_WORD}){_PART}(?:{_PORT})?)")
# A number with whatever is joined to it: 512Mi, 20-40s, 5-minute, 1e6, x12.
_FIGURE = re.compile(
    rf"x?\d[\d.]*+(?:e-?\d++)?(?P<unit>[A-Za-z]*+)(?:-[\d.]++[A-Za-z]*+)?(?:-[A-Za-z]++)*+(?::\d++)?|{COMPOUND_DURATION}"
)
_ADDRESS_OR_VERSION = re.compile(r"v?\d++(?:\.\d++){2,}+(?:[-:][\w.]++)*+|v\d++\.\d++(?:-\w++)?")
_NUMBERED = re.compile(r"[a-z][a-z\d-]*[a-z\d]-\d++(?:[.:][\w.:-]++)?")
_ERROR_CODE = re.compile(r"[A-Z]{1,5}-?\d{4,}+")
_ENDS_IN_AN_ID = re.compile(r"[\w-]+-(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{12,}")  # a cloud instance, a UUID
_PLACEHOLDER = re.compile(r"-x{3,}.*")
_JOINED = re.compile(r"[A-Za-z]{2}\.[A-Za-z]{2}|[A-Za-z\d]_[A-Za-z]|^/")
_CAMEL_CASE = re.compile(r"[a-z][A-Z]|[A-Z]{3}[a-z]{3}")
_ENGLISH_SUFFIX = re.compile(r"-(?:based|related|specific|level|only|like|side|style|wide|bound|induced|driven)$")
_PROPOSED = re.compile(
    r"\b(?:an?|new|create|add|e\.g\.|like|named|called)\W+(?:\w+\W+)?$|(?:\bto `?|-)$", re.IGNORECASE
)
_HINT_REACH = 80


def find_names(setting: Setting) -> list["Name"]:
    if any(mark in setting.sentence.text for mark in "[]</"):
        setting.sentence.take(_PASSED_OVER, lambda _: [])
    return setting.sentence.take(_TOKEN, lambda token: _read(setting, token))


def _read(setting: Setting, token: re.Match[str]) -> list["Name"] | None:
    """Sort a token: a name, None for a figure or an ordinary word, or nothing for a technical term."""
    text = _ENGLISH_SUFFIX.sub("", token[0].strip("_"))
    is_grouped_number = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}\.\d{3}", text)
    if is_grouped_number or (units_of(text) and setting.sentence.before(token.start(), 1) != "`"):
        return None
    if not text or len(text) > 250 or is_vocabulary(text):
        return []
    if not (_ADDRESS_OR_VERSION.fullmatch(text) or _is_hash(text)) and _FIGURE.fullmatch(text):
        return None
    start = token.start() + token[0].index(text)
    name = Name(setting, start, start + len(text))
    if name.is_coded or name.is_marked_up or _JOINED.search(text) or _CAMEL_CASE.search(text):
        return [name]
    return [name] if name.is_given_a_kind or ("-" in text and not is_english_compound(text)) else None


def _is_hash(text: str) -> bool:
    figure = _FIGURE.fullmatch(text)
    is_figure = figure is not None and (units_of(figure["unit"]) or re.fullmatch(r"\d{1,3}e\d\d?", text))
    return bool(HASH.fullmatch(text.lower())) and not (is_figure and len(text) < 8)


class Name(Lookup):
    kind = "name"

    def __init__(self, setting: Setting, start: int, end: int) -> None:
        super().__init__(setting, start, end)
        self.name = self.text.lower()
        self.is_coded = any(character.isdigit() for character in self.name)
        self._has_sibling = False
        self._is_half_seen = False
        self._is_implied = False  # the evidence says it in other words

    @cached_property
    def is_marked_up(self) -> bool:
        """Whether it stands alone in backticks, or with no more than a kind or a key."""
        quote = self.sentence.quote_at(self.start)
        return bool(quote and quote["code"] and " " not in quote["code"].strip() and len(self.name) > 1)

    @cached_property
    def is_given_a_kind(self) -> bool:
        """Whether the sentence says what it names, as in "the cart service" and "namespace `shop`"."""
        before, after = self.sentence.before(self.start), self.sentence.after(self.end)
        if self.is_marked_up:
            return bool(KIND_BEFORE.search(before) or KIND_AFTER.match(after))
        return bool(re.search(r"\b[Tt]he \**$", before) and KIND_AFTER.match(after)) and not is_adjective(self.name)

    @cached_property
    def _has_strict_shape(self) -> bool:
        pod = POD.fullmatch(self.name)
        if pod and (pod["template"] or not (pod["suffix"].isalpha() or pod["suffix"].isdigit())):
            return "xxx" not in self.name
        shapes = HASH.fullmatch(self.name), _ADDRESS_OR_VERSION.fullmatch(self.name), _NUMBERED.fullmatch(self.text)
        return any(shapes) or bool(_ERROR_CODE.fullmatch(self.text) or _ENDS_IN_AN_ID.fullmatch(self.name))

    def search(self, index: StepIndex) -> None:
        for part in index.parts:
            if not self.would_take(part.origin):
                continue
            extent = self._find_in(part)
            if extent and index.failed and part.origin == "request":
                self._is_half_seen = True
            elif extent:
                self.offer(part.receipt(*extent, "as_written"))
                if _CAMEL_CASE.search(self.text) and self.setting.claim:
                    self.refute_denial(index, part, *extent)
            elif self.receipt is None and part.origin != "request":
                self._suggest_sibling(part)
                if OOM_KILL.fullmatch(self.text) and SIGN_OF_AN_OOM_KILL.search(part.lower):
                    self._is_implied = True

    def is_sure(self) -> bool:
        is_numbered_host = self._has_sibling and re.fullmatch(r"[a-z][a-z_-]{2,}\d+", self.name) is not None
        return (self._has_strict_shape or is_numbered_host) and not self._is_half_seen

    def status(self) -> Status:
        status = super().status()
        # In "could not reach the billing service", that service is still taken to exist.
        is_excusable = self.receipt or self.excused or (self.is_marked_up and not self._has_sibling)
        return "doubtful" if status == "unknown" and not is_excusable and self._is_presupposed() else status

    def is_listed(self, status: Status) -> bool:
        if self.is_advice:
            return status == "doubtful" and self._is_presupposed()
        is_label = self.start < 3 and self.sentence.after(self.end, 3).lstrip("*").startswith(":")
        if is_label and not self.is_coded and not self.is_marked_up:
            return False
        is_json_key = self.sentence.after(self.end, 2) == '":' and not self.is_coded
        if is_json_key or is_common_knowledge(self.text.partition(":")[0]):
            return status == "found"
        if OOM_KILL.fullmatch(self.text):
            is_unfounded = status == "doubtful" and self.stance == Stance.STATED and not self._is_implied
            return status == "found" or is_unfounded
        quote = self.sentence.quote_at(self.start)
        is_surely_a_name = self.is_coded or self.is_marked_up or self.is_given_a_kind or _JOINED.search(self.text)
        is_reason = _CAMEL_CASE.search(self.text) and len(self.text) > 8 and not (quote or self.sentence.verbatim)
        return status in ("found", "contradicted") or bool(is_surely_a_name or is_reason)

    def _is_presupposed(self) -> bool:
        """Whether even advice takes it to exist: it is garbled from a name in the evidence, or is "the x service"."""
        is_new = _PROPOSED.search(self.sentence.before(self.start)) is not None
        is_made_up = (self._has_strict_shape and POD.fullmatch(self.name)) or self._has_sibling
        return bool(is_made_up or self.is_given_a_kind) and not is_new

    def _find_in(self, part: Part) -> Extent | None:
        return (
            find_exactly(part.lower, self.name)
            or self._find_abbreviated(part)
            or find_name(part.lower, self.name)
            or self._find_by_parts(part)
            or find_respelled(part.lower, self.text)
        )

    def _find_abbreviated(self, part: Part) -> Extent | None:
        """Find a name of which only the start or the end is written, as of a hash, or `cart-…` and `cart-xxxxx`."""
        if self.sentence.before(self.start, 3).endswith(("…", "...")) and len(self.name) > 3:
            ending = re.search(rf"{re.escape(self.name)}(?![a-z\d])", part.lower)
            return ending.span() if ending else None
        if placeholder := _PLACEHOLDER.search(self.name):
            return find_token(part.lower, self.name[: placeholder.start()])
        if not self.is_coded and _CAMEL_CASE.search(self.text):
            return find_token(part.lower, self.name.removesuffix("s"), as_prefix=True)
        is_cut_short = self.sentence.after(self.end, 3).startswith(("…", "...", "*"))
        return find_token(part.lower, self.name, as_prefix=True) if is_cut_short or HASH.fullmatch(self.name) else None

    def _find_by_parts(self, part: Part) -> Extent | None:
        """Find a path such as `spec.limits.memory` or `/data/app.log`, whose parts the evidence gives one by one."""
        host, _, port = self.name.partition(":")
        if port:
            extent = find_token(part.lower, host)
            self._is_half_seen |= extent is not None
            return extent if port in part.words else None
        pieces = [piece for piece in self.name.split("/" if self.name[0] == "/" else ".") if piece]
        if not pieces or _ADDRESS_OR_VERSION.fullmatch(self.name) or len(pieces) > 12:
            return None
        extents = [find_token(part.lower, piece) for piece in pieces]
        return extents[-1] if all(extents) else None

    def _suggest_sibling(self, part: Part) -> None:
        """Look for a name that differs only in its number, its random suffix, or its last word."""
        pattern = self._sibling_pattern
        words = WORD.findall(self.name)
        if pattern is None or not words or (words[0].isalpha() and words[0] not in part.lower):
            return
        if (found := pattern.search(part.lower)) and found[0] != self.name:
            self._has_sibling = True
            shared = next(
                (at for at, pair in enumerate(zip(found[0], self.name, strict=False)) if len(set(pair)) > 1), 0
            )
            self.suggest(part.text[found.start() : found.end()][:_HINT_REACH], part.step, shared)

    @cached_property
    def _sibling_pattern(self) -> re.Pattern[str] | None:
        if pod := POD.fullmatch(self.name):
            return re.compile(re.escape(pod["group"]) + r"(?:-[a-z\d]{8,10})?-[a-z\d]{5}\b")
        if HASH.fullmatch(self.name):
            return re.compile(rf"\b(?=[a-f]{{0,64}}\d)(?=\d{{0,64}}[a-f])[\da-f]{{{min(len(self.name), 64)}}}\b")
        if last := re.fullmatch(r"(.*\D)\d+(\D*)", self.name):
            return re.compile(rf"{re.escape(last[1])}\d{{1,12}}+{re.escape(last[2])}(?![a-z\d])")
        stem, dash, _ = self.name.rpartition("-")
        return re.compile(re.escape(stem) + r"-[a-z]{2,30}+") if dash and self.is_marked_up else None
