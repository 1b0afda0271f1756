"""One sentence: what in it is stated, supposed or denied, and which of it has been read already."""

import re
from bisect import bisect_right
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property
from typing import Literal, TypeVar

from .entities import names_in
from .words import measures, stems

Taken = TypeVar("Taken")

# `absent` is said of the thing itself ("no HTTP 500"). `negated` may be said of what it did ("could not reach db-1").
Denial = Literal["absent", "negated"]


class Stance(IntEnum):
    STATED = 0
    TENTATIVE = 1  # it is read, but may be a guess or a proposal, so it is never refused
    ADVICE = 2  # also a hypothesis, a command, or general knowledge


QUOTED = re.compile(
    r'`++(?P<code>[^`\n]{1,1000}+)`++|"(?<![\dA-Za-z]")(?P<straight>(?:[^"\n\\]|\\[^"]|\\"(?=\w)){1,1000}+)\\?"'
    r"|[“„«「](?P<curly>[^“”„«»「」\n]{1,1000}+)[”“»」]"
    r"|['‘](?<![\w']['‘])(?P<single>(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,500}+)['’](?!\w)"
)
_SUPPOSES = re.compile(
    r"\b(?:should|would|(?:could|can|may|might)(?! not\b|n't|'t| \d)|will|must|needs? to|ought|if|unless|whether|maybe"
    r"|perhaps|possibly|recommend\w*+|suggest(?:ed|ion)?|consider|propose\w*+|worth|ideally|please|typically|usually"
    r"|normally|generally|commonly|standard|means|you|sollten?|könnten?|empfehl\w++|bitte|devrait|pourrait|recommand\w++"
    r"|faut|debería|podría|deve|recom(?:ie|e)nd\w++|следует|стоит|возможно|рекоменд\w++)\b"
    r"|\b(?:by default|defaults? (?:is|of|to|value))\b|[;,:—] (?:so |then |and )?(?:raise|increase|set|try|run|use)\b"
    r"|建议|建議|应该|应当|可以|可能|如果|请|需要",
    re.IGNORECASE,
)
# Japanese, Korean and German put the verb last, so these make advice of all that comes before.
_SUPPOSES_ALL = re.compile(
    r"ください|推奨|べき|お勧め|권장|하세요|erhöhen|\bby default\b"
    r"|\b(?:would|should|might|could) (?:\w++ )?(?:fix|help|resolve|prevent|avoid|give|suffice|be (?:enough|safer))"
    r"|\b(?:is|are) (?:recommended|advisable|suggested)\b"
)
_GUESSES = re.compile(
    r"\b(?:likely|probably|presumably|estimated?|expected|e\.g|for example|such as|defaults?|requires?|needs?|needed"
    r"|until|before it|equivalent|i\.e|at this rate|projected|fix is|solution is)\b",
    re.IGNORECASE,
)
_DENIES = re.compile(
    r"\b(?P<absent>no(?! longer)|without|neither|none of|zero|absence of|free of"
    r"|kein\w{0,2}|aucune?|pas de|sin|ningún)\b"
    r"|\b(?:not|no longer|never|nor|cannot|missing|lack(?:s|ed|ing)?|rather than|instead of|nicht|не|нет)\b|n['’]t\b"
    r"|没有|未|无|不是",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"\b(?:(?:is|are|was|were|does|do|did|has|have)(?: not|n['’]t| never) (?:been )?"
    r"(?:set|found|exist|defined|present|configured|seen|appear|occur|observed|logged)"
    r"|(?:is|are|was|were) (?:missing|absent|unset|undefined))\b|ありません|없",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[;—–()，；|]|: | - "
    r"|\b(?:but|because|so|while|which|whereas|although|though|due to|causing|and (?:the|it|then|is|was))\b"
    r"|,(?! ?\d{3})(?!.{0,200}\bn?or\b)"
)
_PREPOSITION = re.compile(r"\b(?:in|on|at|for|from|to|since|after|before|during|between|until|across|with|by|within)\b")
_DENIAL_REACH = 240


def blank_quotes(text: str) -> str:
    """Hide quoted words, which are not the writer's own."""
    return QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)


class Sentence:
    """Offsets count from the start of the sentence. `start` is where that lies in the whole text."""

    def __init__(self, start: int, text: str, paragraph: int, stance: Stance, *, verbatim: bool = False) -> None:
        self.start = start
        self.text = text
        self.paragraph = paragraph
        self.stance = stance
        self.verbatim = verbatim  # a line of a code block
        self.own_words = "_" * len(text) if verbatim else blank_quotes(text)
        self.quotes = [] if verbatim else list(QUOTED.finditer(text))
        self.unread = text

    @cached_property
    def names(self) -> frozenset[str]:
        return names_in(self.text)

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @cached_property
    def measures(self) -> frozenset[str]:
        return measures(self.text)

    def take(self, pattern: re.Pattern[str], read: Callable[[re.Match[str]], list[Taken] | None]) -> list[Taken]:
        """Read each match in the unread text. Unless `read` gives None, no later kind sees that match."""
        taken: list[Taken] = []

        def blank(match: re.Match[str]) -> str:
            found = read(match)
            taken.extend(found or ())
            return match[0] if found is None else "\0" * len(match[0])

        self.unread = pattern.sub(blank, self.unread)
        return taken

    def before(self, offset: int, reach: int = 40) -> str:
        return self.text[max(offset - reach, 0) : offset]

    def after(self, offset: int, reach: int = 40) -> str:
        return self.text[offset : offset + reach]

    def quote_at(self, offset: int) -> re.Match[str] | None:
        after = bisect_right(self.quotes, offset, key=lambda quote: quote.start())
        return self.quotes[after - 1] if after and offset < self.quotes[after - 1].end() else None

    def stance_at(self, offset: int) -> Stance:
        supposed_from, guessed_from = self._turns
        if offset >= supposed_from:
            return Stance.ADVICE
        return max(self.stance, Stance.TENTATIVE if offset >= guessed_from else Stance.STATED)

    def is_supposed_at(self, offset: int) -> bool:
        """Whether a word such as "if" or "should" comes before an offset in its clause."""
        return _SUPPOSES.search(re.split(r"[,;:]", self.own_words[max(offset - 120, 0) : offset])[-1]) is not None

    def denial_at(self, offset: int) -> Denial | None:
        """Tell whether what starts at an offset is denied. A denial covers a whole list, up to its clause's end."""
        reach = max(offset - _DENIAL_REACH, 0)
        nearby, at = self.own_words[reach : offset + _DENIAL_REACH], offset - reach
        if denials := list(_DENIES.finditer(nearby, 0, at)):
            clause_end = _CLAUSE_END.search(nearby, denials[-1].end())
            is_covered = not clause_end or clause_end.start() >= at
            if is_covered and not _PREPOSITION.search(nearby, denials[-1].end(), at):
                return "absent" if denials[-1]["absent"] else "negated"
        trailing = _DENIED_AFTER.search(nearby, at, at + 100)
        return "negated" if trailing and not _CLAUSE_END.search(nearby, at, trailing.start()) else None

    @cached_property
    def denies(self) -> bool:
        return bool(_DENIES.search(self.own_words) or _DENIED_AFTER.search(self.own_words))

    @cached_property
    def _turns(self) -> tuple[float, float]:
        """The offsets from which the sentence only supposes, and only guesses."""
        if _SUPPOSES_ALL.search(self.own_words):
            return 0, 0
        turns = _SUPPOSES.search(self.own_words), _GUESSES.search(self.own_words)
        supposed, guessed = (turn.start() if turn else float("inf") for turn in turns)
        return supposed, guessed
