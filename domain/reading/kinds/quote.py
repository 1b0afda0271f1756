"""Quotes: words in quotation marks, backticks or a code block, and a claim's `quote`."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from ..denial import Denial
from ..evidence.document import Extent
from ..evidence.echoes import is_echo
from ..evidence.index import Part, StepIndex
from ..findings import Status
from ..name_forms import find_respelled
from ..stance import Stance, is_command
from ..words import WORD, lowered
from .lookup import Lookup, Setting

_OMISSION = re.compile(r"\[?(?:…|\.{3,})\]?|\[masked\]|<[\w -]{1,30}+>|\*{3,}|\b[xX]{3,}\b|\b[NX]\b|\{\w{0,20}+\}")
_ESCAPE = re.compile(r"\\[nrt]")
_PLAIN_WORDS = re.compile(
    r"(?<!\S)[A-Za-z]{2,}+[:,]? [A-Za-z]{2,}+(?![\w=:-])|(?<!\S)[A-Za-z]{4,}+(?= .* )|[^\W\x00-\x7f]{4}"
)
_ATTRIBUTES = re.compile(
    r"\b(?:log(?:s|ged|ging)?|say\w*+|said|error\w*+|message\w*+|show\w*+|report\w*+|event\w*+|warn\w*+|exception|reads?|print\w*+"
    r"|return\w*+|fail\w*+ with|output|line|states?)\b|日志|报错|ログ",
    re.IGNORECASE,
)
_LOG_LINE = re.compile(r"\d[T ]\d\d:\d\d:\d\d|\b(?:ERROR|WARN|WARNING|FATAL|INFO)\b")
# Writers keep the time and the level of a log line, or a status code, and drop what stands before the message.
_LEAD = re.compile(r"^(?:[1-5]\d\d\b(?=:? \D)|(?:[\d/-]{10}[T ])?\d\d:\d\d:\d\d\S*+(?: +[A-Z]{4,7}\b)?)")
_REMARK = re.compile(r"\s(?:<-+|[←⬅]|#\s|//\s|(?<=\s\s)\().*")  # the writer's own, after a pasted line
_NAMES_A_MESSAGE = re.compile(r"\W+(?:error|message|warning|event|exception|line|log)")
_DRAWING = re.compile(r"[→↓▼│─└├]")
# As in: the "noisy neighbour" problem.
_A_SORT_OF_THING = re.compile(
    r"\b(?:an?|classic|typical|so-called|like|generic) \W_"
    r"|_\W (?:problem|pattern|issue|scenario|situation|effect)"
)
_MOST_WORDS = 120  # of a longer quote, the rest is compared only as a whole
_MOST_SKIPPED = 3
_LONGEST_TIDIED = 300
_OMISSION_REACH = 2000
_NEAR_SHARE = 0.6
_NEARLY_ALL = 0.75


def find_quotes(setting: Setting) -> list["Quote"]:
    """The names and figures inside a quote are read as well, and count if the quote itself is not found."""
    sentence = setting.sentence
    if sentence.verbatim:
        pasted = _REMARK.sub("", sentence.text).rstrip()
        extents = [(len(pasted) - len(pasted.lstrip()), len(pasted))]
    else:
        extents = [quoted.span(quoted.lastindex or 0) for quoted in sentence.quotes]
    return [quote for quote in (Quote(setting, *extent) for extent in extents) if quote.is_a_quote]


class Quote(Lookup):
    kind = "quote"

    def __init__(self, setting: Setting, start: int, end: int) -> None:
        super().__init__(setting, start, end)
        text = _LEAD.sub(r"\g<0>…", _ESCAPE.sub(" ", self.text))
        pieces = (WORD.findall(lowered(piece)) for piece in _OMISSION.split(text))
        self._pieces = [words for words in pieces if words]
        self.words = [word for words in self._pieces for word in words]
        quoted = self.sentence.quote_at(start)
        self._is_code = self.sentence.verbatim or bool(quoted and quoted["code"])
        self._nearness = 0.0  # the largest share of its words that one place holds

    @property
    def is_a_quote(self) -> bool:
        """One word is read as a name, except where a claim quotes it as absent."""
        if self.words and self.setting.claim and self.denial:
            return True
        return len(self.words) > 1 and re.search(r"\S\s+\S|=|[^\W\x00-\x7f]{4}", self.text) is not None

    @cached_property
    def stance(self) -> Stance:
        return Stance.ADVICE if self._is_code and is_command(self.text) else self.sentence.stance_at(self.start)

    def search(self, index: StepIndex) -> None:
        for part in index.parts:
            if not self.would_take(part.origin) or not self._may_rest_on(index, part):
                continue
            places = chain(self._places(part, self._pieces_for(index, part)), self._tidied_places(part))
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
        is_translated = not self.text.isascii() and not self._is_code
        return (
            bool(is_attributed and is_prose)
            and not (is_translated or self._is_a_label)
            and self._nearness < _NEAR_SHARE
        )

    def is_listed(self, status: Status) -> bool:
        """Settings and JSON are often rearranged, and quotation marks may only set off a phrase."""
        is_prose = _PLAIN_WORDS.search(self.text) is not None
        if self.is_advice:
            is_garbled = self._nearness >= _NEAR_SHARE and len(self.words) > 2 and not self.sentence.verbatim
            return status == "doubtful" and is_prose and is_garbled and not is_command(self.text)
        if status != "doubtful":
            return True
        if self.sentence.verbatim and not _LOG_LINE.search(self.text):
            # A code block also holds the writer's own timelines, sums and drawings.
            return is_prose and self._nearness >= _NEARLY_ALL and not _DRAWING.search(self.text)
        is_attributed = _ATTRIBUTES.search(self.sentence.before(self.start) + self.sentence.after(self.end, 12))
        is_attributed = is_attributed and not (
            self._is_a_label and not _NAMES_A_MESSAGE.match(self.sentence.after(self.end))
        )
        is_like_evidence = len(self.text.split()) > 2 and (self._is_code or self._nearness >= _NEAR_SHARE)
        return is_prose and bool(is_attributed or is_like_evidence)

    @property
    def _is_a_label(self) -> bool:
        """Whether the quotation marks only set off the writer's name for something."""
        around = f"{self.sentence.before(self.start)}_{self.sentence.after(self.end)}"
        return not self._is_code and _A_SORT_OF_THING.search(around) is not None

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

    def _tidied_places(self, part: Part) -> Iterator[Extent]:
        """Find "not found" as `NotFound`, and a chain of errors in one line with some of its links left out."""
        if self.setting.claim or len(self.text) > _LONGEST_TIDIED:
            return
        if (
            len(self.words) == 2
            and self.text.replace(" ", "").isalpha()
            and (joined := find_respelled(part.lower, self.text))
        ):
            yield joined
        links = [words for link in self.text.split(": ") if (words := WORD.findall(lowered(link)))]
        if len(links) > 1 and len(links[-1]) > 1 and len(self._pieces) == 1:
            yield from (place for place in self._places(part, links) if "\n" not in part.text[slice(*place)])

    def _runs(self, part: Part, words: list[str], start: int, end: int) -> Iterator[Extent]:
        """Find words in their order, with a few others between neighbours, starting from the rarest."""
        words = words[:_MOST_WORDS]
        rarest = min(range(len(words)), key=lambda at: part.words[words[at]])
        for anchor in self._occurrences(part, words[rarest], start, end):
            earlier, later = _words_around(part, anchor, 60 + 2 * len(self.text[:1000]), start)
            first = _follow(reversed(words[:rarest]), reversed(earlier), anchor)
            last = _follow(words[rarest + 1 :], iter(later), anchor)
            if first and last:
                yield first[0], last[1]

    def _occurrences(self, part: Part, word: str, start: int, end: int) -> Iterator[Extent]:
        alike = r"\d" if word[0].isdigit() else "[a-z]" if word.isascii() else "(?!)"
        pattern = rf"{re.escape(word)}(?<!{alike}.{{{len(word)}}})(?!{alike})"
        if word[0].isdigit():
            pattern += rf"(?:(?<!\d\..{{{len(word)}}})|(?<=:\d\d:\d\d\..{{{len(word)}}}))(?:(?!\.\d)|(?<=:\d\d:\d\d))"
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


def _follow(wanted: Iterable[str], written: Iterator[re.Match[str]], anchor: Extent) -> Extent | None:
    """Walk away from the anchor, and give the place of the last wanted word. None if one is missing."""
    reached = anchor
    for word in wanted:
        found = next((one for one in islice(written, _MOST_SKIPPED + 1) if one[0] == word), None)
        if found is None:
            return None
        reached = found.span()
    return reached
