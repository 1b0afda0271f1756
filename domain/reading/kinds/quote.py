"""Quotes: words in quotation marks, backticks or a code block, and a claim's `quote`."""

import re
from collections.abc import Iterator
from functools import cached_property

from ..denial import Denial
from ..evidence.document import Extent
from ..evidence.echoes import is_echo
from ..evidence.index import Part, StepIndex
from ..findings import Status
from ..stance import Stance, is_command
from ..words import WORD, lowered
from .lookup import Lookup, Setting

_OMISSION = re.compile(r"\[?(?:…|\.{3,})\]?|\[masked\]|<[\w -]{1,30}+>|\*{3,}|\b[xX]{3,}\b|\b[NX]\b|\{\w{0,20}+\}")
_STATUS_CODE = re.compile(r"^[1-5]\d\d\b(?=:? \D)")
_ESCAPE = re.compile(r"\\[nrt]")
_PLAIN_WORDS = re.compile(
    r"(?<!\S)[A-Za-z]{2,}+[:,]? [A-Za-z]{2,}+(?![\w=:-])|(?<!\S)[A-Za-z]{4,}+(?= .* )|[^\W\x00-\x7f]{4}"
)
_ATTRIBUTES = re.compile(
    r"\b(?:log(?:s|ged|ging)?|say\w*+|said|error\w*+|message\w*+|show\w*+|report\w*+|event\w*+|warn\w*+|exception|reads?|print\w*+"
    r"|return\w*+|fail\w*+ with|output|line|states?)\b|日志|报错|ログ",
    re.IGNORECASE,
)
_LOG_LINE = re.compile(r"\d\d:\d\d:\d\d|\b(?:ERROR|WARN|WARNING|FATAL|INFO)\b")
_MOST_WORDS = 120  # of a longer quote, the rest is compared only as a whole
_MOST_SKIPPED = 3
_OMISSION_REACH = 2000
_NEAR_SHARE = 0.6


def find_quotes(setting: Setting) -> list["Quote"]:
    """The names and figures inside a quote are read as well, and count if the quote itself is not found."""
    sentence = setting.sentence
    if sentence.verbatim:
        extents = [(len(sentence.text) - len(sentence.text.lstrip()), len(sentence.text.rstrip()))]
    else:
        extents = [quoted.span(quoted.lastindex or 0) for quoted in sentence.quotes]
    quotes = [Quote(setting, *extent) for extent in extents]
    return [quote for quote in quotes if len(quote.words) > 1 and re.search(r"\S\s+\S|=|[^\W\x00-\x7f]{4}", quote.text)]


class Quote(Lookup):
    kind = "quote"

    def __init__(self, setting: Setting, start: int, end: int) -> None:
        super().__init__(setting, start, end)
        # Writers join a status code to its message, whatever stood between them.
        text = _STATUS_CODE.sub(r"\g<0>…", _ESCAPE.sub(" ", self.text))
        pieces = (WORD.findall(lowered(piece)) for piece in _OMISSION.split(text))
        self._pieces = [words for words in pieces if words]
        self.words = [word for words in self._pieces for word in words]
        quoted = self.sentence.quote_at(start)
        self._is_code = self.sentence.verbatim or bool(quoted and quoted["code"])
        self._nearness = 0.0  # the largest share of its words that one place holds

    @cached_property
    def stance(self) -> Stance:
        return Stance.ADVICE if self._is_code and is_command(self.text) else self.sentence.stance_at(self.start)

    def search(self, index: StepIndex) -> None:
        for part in index.parts:
            if not self.would_take(part.origin) or not self._may_rest_on(index, part):
                continue
            places = self._places(part, self._pieces_for(index, part))
            extent = next((place for place in places if not is_echo(index, part, *place)), None)
            if extent:
                self.offer(part.receipt(*extent, "as_written"))
                self.refute_denial(index, part, *extent)
            elif self.receipt is None and part.origin != "request":
                self._suggest_nearest(part)

    def is_sure(self) -> bool:
        """Only what is given as the evidence's own words, and is like nothing in it, is surely not there."""
        is_attributed = _LOG_LINE.search(self.text) or _ATTRIBUTES.search(self.sentence.own_words[: self.start][-80:])
        is_prose = len(self.text.split()) >= 3 and _PLAIN_WORDS.search(self.text)
        is_a_sort_of_thing = re.search(r"\ban? .$", self.sentence.before(self.start)) and not self._is_code
        is_translated = not self.text.isascii() and not self._is_code
        return (
            bool(is_attributed and is_prose)
            and not (is_translated or is_a_sort_of_thing)
            and self._nearness < _NEAR_SHARE
        )

    def is_listed(self, status: Status) -> bool:
        """Settings and JSON are often rearranged, and quotation marks may only set off a phrase."""
        is_prose = _PLAIN_WORDS.search(self.text) is not None
        if self.stance == Stance.ADVICE:
            is_garbled = self._nearness >= _NEAR_SHARE and len(self.words) > 2 and not self.sentence.verbatim
            return status == "doubtful" and is_prose and is_garbled and not is_command(self.text)
        if status != "doubtful":
            return True
        is_attributed = _ATTRIBUTES.search(self.sentence.before(self.start) + self.sentence.after(self.end, 12))
        is_like_evidence = len(self.text.split()) > 2 and (self._is_code or self._nearness >= _NEAR_SHARE)
        return is_prose and bool(is_attributed or is_like_evidence)

    def _may_rest_on(self, index: StepIndex, part: Part) -> bool:
        """The agent's own words support a command or a setting that it quotes, and nothing that it saw."""
        return part.origin != "request" or (self._is_code and not index.failed and not self.setting.claim)

    def _pieces_for(self, index: StepIndex, part: Part) -> list[list[str]]:
        """A quoted call, such as `restart_service cart`, opens with its tool, which is not among its arguments."""
        tool = WORD.findall(index.tool.lower()) if part.origin == "request" else []
        if tool and len(self.words) > len(tool) and self.words[: len(tool)] == tool:
            return [self.words[len(tool) :]]
        return self._pieces

    def _places(self, part: Part, pieces: list[list[str]]) -> Iterator[Extent]:
        """Find the pieces between the omissions in their order, each near the last."""
        if not pieces or any(word not in part.words for piece in pieces for word in piece):
            return
        for start, end in self._runs(part, pieces[0], 0, len(part.lower)):
            for piece in pieces[1:]:
                following = next(self._runs(part, piece, end, end + _OMISSION_REACH), None)
                if following is None:
                    break
                end = following[1]
            else:
                yield start, end

    def _runs(self, part: Part, words: list[str], start: int, end: int) -> Iterator[Extent]:
        """Find words in their order, with a few others between neighbours, starting from the rarest."""
        words = words[:_MOST_WORDS]
        rarest = min(range(len(words)), key=lambda at: part.words[words[at]])
        for anchor in self._occurrences(part, words[rarest], start, end):
            earlier, later = _words_around(part, anchor, 60 + 2 * len(self.text[:1000]), start)
            first = _follow(reversed(words[:rarest]), reversed(earlier))
            last = _follow(iter(words[rarest + 1 :]), iter(later))
            if first is not None and last is not None:
                yield (first or anchor)[0], (last or anchor)[1]

    def _occurrences(self, part: Part, word: str, start: int, end: int) -> Iterator[Extent]:
        alike = r"\d" if word[0].isdigit() else "[a-z]" if word.isascii() else "(?!)"
        pattern = rf"{re.escape(word)}(?<!{alike}.{{{len(word)}}})(?!{alike})"
        if word[0].isdigit():
            pattern += rf"(?<!\d\..{{{len(word)}}})(?!\.\d)"
        for found in re.compile(pattern).finditer(part.lower, start, end):
            if not self.may_try():
                return
            yield found.span()

    def _suggest_nearest(self, part: Part) -> None:
        wanted = set(self.words[:_MOST_WORDS])
        present = sorted((word for word in wanted if word in part.words), key=lambda word: (part.words[word], word))
        if len(present) <= self._nearness * len(wanted):
            return
        for word in present[:3]:
            anchor = next(self._occurrences(part, word, 0, len(part.lower)), None)
            if anchor is None:
                return
            earlier, later = _words_around(part, anchor, 40 + len(self.text[:1000]), 0)
            share = len(wanted & {word, *(near[0] for near in earlier + later)}) / len(wanted)
            self._nearness = max(self._nearness, share)
            self.suggest(part.excerpt(*anchor), part.step, share)


class ClaimQuote(Quote):
    """A claim's `quote`, which its sender gives as the report's own words."""

    def __init__(self, setting: Setting, *, may_be_absent: bool, is_denied: bool) -> None:
        super().__init__(setting, 0, len(setting.sentence.text))
        self._may_be_absent = may_be_absent
        self._is_denied = is_denied

    @cached_property
    def denial(self) -> Denial | None:
        return "absent" if self._is_denied else "negated" if self._may_be_absent else None

    @cached_property
    def stance(self) -> Stance:
        return Stance.STATED

    def search(self, index: StepIndex) -> None:
        super().search(index)
        # The points of a series are not in the text, and a quote of one number may be one of them.
        for series in index.series if len(self.words) == 1 and not self.receipt else ():
            if re.fullmatch(r"\d+(?:\.\d+)?", self.words[0]) and (value := float(self.words[0])) in series.values:
                self.offer(index.point_receipt(series, series.values.index(value), "as_written"))

    def is_sure(self) -> bool:
        return self._nearness < _NEAR_SHARE or len(self.words) < 3

    def is_listed(self, status: Status) -> bool:
        return True

    def status(self) -> Status:
        """One common word, or none, is in nearly any report and so shows nothing."""
        status = super().status()
        is_slight = len(self.words) < 2 and not re.search(r"\d|[A-Z].*[A-Z]|[a-z][A-Z]", self.text)
        return "unknown" if not self.words or (is_slight and status == "found") else status


def _words_around(
    part: Part, anchor: Extent, reach: int, start: int
) -> tuple[list[re.Match[str]], list[re.Match[str]]]:
    earlier = WORD.finditer(part.lower, max(anchor[0] - reach, start), anchor[0])
    return list(earlier), list(WORD.finditer(part.lower, anchor[1], anchor[1] + reach))


def _follow(wanted: Iterator[str], written: Iterator[re.Match[str]]) -> Extent | tuple[()] | None:
    """Walk away from the anchor. Give the place of the last wanted word, `()` if none is wanted, None on a miss."""
    reached: Extent | tuple[()] = ()
    for word in wanted:
        found = next((one for _, one in zip(range(_MOST_SKIPPED + 1), written, strict=False) if one[0] == word), None)
        if found is None:
            return None
        reached = found.span()
    return reached
