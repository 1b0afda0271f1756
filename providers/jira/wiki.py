"""The wiki markup of Jira Data Center. Other people's text goes only into {noformat} blocks."""

import re

from ...projections.comment.text import Comment, Entry, listed

# What would end the block, and a mention, which may notify even from inside one.
_LIVE_IN_A_BLOCK = re.compile(r"\{(?=noformat)|\[(?=~)", re.IGNORECASE)


def write_markup(comment: Comment) -> str:
    blocks: list[str] = []
    for section in comment.sections:
        if section.title:
            blocks.append(f"h3. {section.title}")
        blocks += map(_write_block, section.entries)
    return "\n\n".join(blocks)


def _write_block(entry: Entry) -> str:
    if entry.link:
        return f"*{entry.label}:* [{entry.link}]"
    if not entry.texts:
        return entry.label
    text = _LIVE_IN_A_BLOCK.sub(r"\g<0> ", listed(entry.texts) if len(entry.texts) > 1 else "".join(entry.texts))
    return f"*{entry.label}:*\n{{noformat}}\n{text}\n{{noformat}}"


def canonicalize(markup: str) -> str:
    return markup.replace("\r\n", "\n").strip()
