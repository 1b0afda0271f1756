"""The shape of a ticket's comment, before any markup. Labels are our words; `texts` are other people's."""

import re
import textwrap
from dataclasses import dataclass, replace

from ...domain.text import replace_unsafe

_CUT = " […]"


@dataclass(frozen=True)
class Entry:
    """A label with the texts that it introduces, or with none, a sentence of ours."""

    label: str
    texts: tuple[str, ...] = ()
    link: str | None = None


@dataclass(frozen=True)
class Section:
    title: str | None
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class Comment:
    head: tuple[Section, ...]
    details: tuple[Section, ...] = ()  # the part that may be left out for length
    foot: tuple[Entry, ...] = ()

    @property
    def sections(self) -> tuple[Section, ...]:
        return (*self.head, *self.details, Section(None, self.foot))


def printable(text: str) -> str:
    """Make a text safe to show: plain line ends, and no character that could hide or reorder others."""
    return replace_unsafe(re.sub("\r\n?", "\n", text), keep="\t\n").strip()


def quoted(label: str, *texts: str | None) -> tuple[Entry, ...]:
    """An entry for the texts that say something, or none if none does."""
    kept = tuple(dict.fromkeys(clean for text in texts if (clean := printable(text or ""))))
    return (Entry(label, kept),) if kept else ()


def shortened(comment: Comment, size: int) -> Comment:
    """The comment with each text cut to `size` characters, and with lists and details cut in proportion."""
    count = max(1, size // 25)
    notice = "Shortened to fit Jira's size limit."
    if (dropped := len(comment.details) - count) > 0:
        notice += f" Scenarios left out: {dropped}."

    def cut_entry(whole: Entry) -> Entry:
        texts = [text if len(text) <= size else text[:size].rstrip() + _CUT for text in whole.texts[:count]]
        if len(whole.texts) > count:
            texts.append(f"[… and {len(whole.texts) - count} more]")
        return replace(whole, texts=tuple(texts))

    def cut_sections(whole: tuple[Section, ...]) -> tuple[Section, ...]:
        return tuple(Section(section.title, tuple(map(cut_entry, section.entries))) for section in whole)

    foot = (Entry(f"{notice} The run has the whole text."), *map(cut_entry, comment.foot))
    return Comment(cut_sections(comment.head), cut_sections(comment.details[:count]), foot)


def listed(texts: tuple[str, ...]) -> str:
    return "\n".join("- " + text.replace("\n", "\n  ") for text in texts)


def plain_text(comment: Comment, width: int | None = None) -> str:
    """The comment for a terminal or a `<pre>`."""
    text = "\n\n".join(filter(None, map(_write_section, comment.sections)))
    return "\n".join(_wrap(line, width) for line in text.split("\n")) if width else text


def _wrap(line: str, width: int) -> str:
    indent = "    " if line.startswith(" ") else "  "
    return textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _write_section(section: Section) -> str:
    title = [section.title, "-" * len(section.title)] if section.title else []
    return "\n".join([*title, *map(_write_entry, section.entries)])


def _write_entry(entry: Entry) -> str:
    # Other people's lines are indented, so that none can pass for a label of ours.
    if len(entry.texts) > 1:
        return f"{entry.label}:\n{listed(entry.texts)}".replace("\n", "\n  ")
    value = entry.link or "".join(entry.texts)
    return f"{entry.label}: {value}".replace("\n", "\n  ") if value else entry.label
