"""Tells what a sentence says is absent. It is given the sentence with its quotes hidden."""

import re
from typing import Literal

# `absent` is said of the thing itself ("no HTTP 500"). `negated` may be said of what it did ("could not reach db-1").
Denial = Literal["absent", "negated"]


_DENIES = re.compile(
    r"\b(?P<absent>no(?! longer)|without|neither|none of|zero|absence of|free of|rul(?:ed?|es|ing) out(?:\**: )?"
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


def denial_at(words: str, offset: int) -> Denial | None:
    """Tell whether what starts at an offset is denied. A denial covers a whole list, up to its clause's end."""
    reach = max(offset - _DENIAL_REACH, 0)
    nearby, at = words[reach : offset + _DENIAL_REACH], offset - reach
    if denials := list(_DENIES.finditer(nearby, 0, at)):
        clause_end = _CLAUSE_END.search(nearby, denials[-1].end())
        is_covered = not clause_end or clause_end.start() >= at
        if is_covered and not _PREPOSITION.search(nearby, denials[-1].end(), at):
            return "absent" if denials[-1]["absent"] else "negated"
    trailing = _DENIED_AFTER.search(nearby, at, at + 100)
    return "negated" if trailing and not _CLAUSE_END.search(nearby, at, trailing.start()) else None


def denies(words: str) -> bool:
    return bool(_DENIES.search(words) or _DENIED_AFTER.search(words))
