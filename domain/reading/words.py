"""Words as they are compared, and what they say is being measured."""

import re
from functools import lru_cache

# Outside ASCII each letter is a word of its own, since some scripts set no spaces. A decimal number is one word.
# The fraction of a clock's second is another, since quotes often leave it out.
WORD = re.compile(r"\d++(?:(?<!:\d\d:\d\d)\.\d++)*+|[a-z]++|[^\W\x00-\x7f]")
_LETTERS = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_STEM_LENGTH = 5
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "the and was were has have had for with from that this its are not but than then which while into all at to of"
        " in on is by as it an be or info about only",
    )
)
_MEASURES = {
    "cpu": r"cpu|\bcores?\b|throttl",
    "memory": r"memory|\bmem\b|\brss\b|heap|working.set|内存",
    "latency": r"latenc|duration|response.time|\bp\d\d\b|quantile|延迟",
    "errors": r"error|\b5xx|fail|fault",
    "disk": r"disk|filesystem|volume|storage",
    "network": r"network|bandwidth",
    "restarts": r"restart",
    "connections": r"connection",
    "queue": r"queue|backlog|\blag\b",
    "traffic": r"traffic|throughput|request.rate|requests.total|\b[qr]ps\b|req\w*(?:/| per | a )",
}
_MEASURE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _MEASURES.items()))


def lowered(text: str) -> str:
    """Lower the case and keep every offset. `İ` alone would grow by a character."""
    return text.replace("İ", "i").lower()


def stems(text: str) -> frozenset[str]:
    """The starts of a text's telling words, so that `restarted` meets `Restart Count`."""
    words = (word.lower() for word in _LETTERS.findall(text))
    return frozenset(word[:_STEM_LENGTH].removesuffix("s") for word in words if word not in _COMMON)


@lru_cache(maxsize=16)
def measures(text: str) -> frozenset[str]:
    """The well-known things, such as memory or latency, that a sentence or a query speaks of."""
    return frozenset(match.lastgroup or "" for match in _MEASURE.finditer(text.lower().replace("_", " ")))
