"""A comment as the body that an edition takes, and how two bodies are compared."""

import hashlib
import json

from ...projections.comment.text import Comment, Entry, Section, shortened
from . import adf, wiki
from .site import Edition

Body = adf.Node | str
_RENDER = {"cloud": adf.write_document, "datacenter": wiki.write_markup}

# Jira's limit is 32,767, and reports disagree on what it counts. The whole body within this satisfies them all.
MOST_UNITS = 30_000

# Safe for a customer to read, since it is written before we know who can.
PLACEHOLDER = Comment((Section(None, (Entry("Review in progress."),)),))


def write_body(comment: Comment, edition: Edition) -> Body:
    return _RENDER[edition](shorten_to_fit(comment, edition))


def shorten_to_fit(comment: Comment, edition: Edition) -> Comment:
    """The markup is what is measured, as it can be many times the size of the text."""
    short, size = comment, MOST_UNITS
    # The first test spares us rendering megabytes that cannot fit.
    while size and (_count_characters(short) > MOST_UNITS or _count_units(_RENDER[edition](short)) > MOST_UNITS):
        size = size * 3 // 4
        short = shortened(comment, size)
    return short


def _count_characters(comment: Comment) -> int:
    return sum(len(text) for section in comment.sections for entry in section.entries for text in entry.texts)


def _count_units(body: Body) -> int:
    sent = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    return len(sent.encode("utf-16-le")) // 2


def digest(body: Body | None) -> str:
    """Equal for two bodies that differ only in what Jira may change when it saves."""
    form = adf.canonicalize(body) if isinstance(body, dict) else wiki.canonicalize(body or "")
    return hashlib.sha256(json.dumps(form, sort_keys=True).encode()).hexdigest()


def text_of(body: Body | None) -> str:
    return (adf.read_text(body) if isinstance(body, dict) else wiki.canonicalize(body or "")).strip()
