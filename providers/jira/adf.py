"""The Atlassian Document Format of Jira Cloud. Other people's text goes only into text nodes, which hold no markup."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ...projections.comment.text import Comment, Entry

Node = dict[str, Any]


def write_document(comment: Comment) -> Node:
    blocks: list[Node] = []
    for section in comment.sections:
        if section.title:
            blocks.append({"type": "heading", "attrs": {"level": 3}, "content": [_write_text(section.title)]})
        blocks += (block for entry in section.entries for block in _write_blocks(entry))
    return {"type": "doc", "version": 1, "content": blocks}


def _write_blocks(entry: Entry) -> Iterator[Node]:
    label = _write_text(f"{entry.label}:", {"type": "strong"})
    if entry.link:
        yield _write_paragraph(
            label, _write_text(" "), _write_text(entry.link, {"type": "link", "attrs": {"href": entry.link}})
        )
    elif not entry.texts:
        yield _write_paragraph(_write_text(entry.label))
    elif len(entry.texts) == 1:
        yield _write_paragraph(label, *_write_lines(f" {entry.texts[0]}"))
    else:
        yield _write_paragraph(label)
        items = [{"type": "listItem", "content": [_write_paragraph(*_write_lines(text))]} for text in entry.texts]
        yield {"type": "bulletList", "content": items}


def _write_lines(text: str) -> Iterator[Node]:
    for number, line in enumerate(text.split("\n")):
        if number:
            yield {"type": "hardBreak"}
        if line:  # an empty text node is invalid
            yield _write_text(line)


def _write_text(text: str, *marks: Node) -> Node:
    return {"type": "text", "text": text} | ({"marks": list(marks)} if marks else {})


def _write_paragraph(*content: Node) -> Node:
    return {"type": "paragraph", "content": list(content)}


def canonicalize(node: Node) -> Node:
    """The node without what Jira may change when it saves. Inner white space, node types and link targets stay."""
    children = _merge([canonicalize(child) for child in node.get("content") or ()])
    if node.get("type") in ("paragraph", "heading", "codeBlock"):
        _trim_end(children)
    attrs = {key: value for key, value in (node.get("attrs") or {}).items() if key != "localId" and value is not None}
    parts = {
        "type": node.get("type"),
        "text": (node.get("text") or "").replace("\r\n", "\n"),
        "attrs": {} if node.get("type") == "hardBreak" else attrs,
        "marks": sorted(map(canonicalize, node.get("marks") or ()), key=lambda mark: json.dumps(mark, sort_keys=True)),
        "content": [child for child in children if child != {"type": "paragraph"}],
    }
    return {key: value for key, value in parts.items() if value}


def _merge(nodes: list[Node]) -> list[Node]:
    merged: list[Node] = []
    for node in nodes:
        if merged and "text" in node and "text" in merged[-1] and node.get("marks") == merged[-1].get("marks"):
            merged[-1]["text"] += node["text"]
        else:
            merged.append(node)
    return merged


def _trim_end(nodes: list[Node]) -> None:
    while nodes and nodes[-1].get("type") in ("text", "hardBreak") and not nodes[-1].get("text", "").strip():
        nodes.pop()
    if nodes and "text" in nodes[-1]:
        nodes[-1]["text"] = nodes[-1]["text"].rstrip()


def read_text(node: Node) -> str:
    """What a person wrote, as plain text."""
    kind, attrs = node.get("type"), node.get("attrs") or {}
    parts = [read_text(child) for child in node.get("content") or ()]
    match kind:
        case "text":
            links = [(mark.get("attrs") or {}).get("href") for mark in node.get("marks") or ()]
            return node.get("text", "") + "".join(f" ({link})" for link in links if link and link != node.get("text"))
        case "hardBreak":
            return "\n"
        case "date":
            return _format_day(attrs.get("timestamp"))
        case "media" | "mediaInline":
            return f"[attachment {attrs['alt']}]" if attrs.get("alt") else "[attachment]"
        case "paragraph" | "heading" | "codeBlock" | "taskItem" | "decisionItem":
            return "".join(parts)
        case "tableRow":
            return " | ".join(parts)
        case "listItem":
            return "- " + "\n".join(parts).replace("\n", "\n  ")
    # Mentions, cards, emoji and the like keep their words in an attribute.
    words = (attrs.get(key) for key in ("text", "url", "shortName", "title"))
    return "\n".join(filter(None, [str(next(filter(None, words), "")), *parts]))


def _format_day(timestamp: Any) -> str:
    """Write the day of a date node. The editor keeps its midnight UTC in milliseconds, and some programs in seconds."""
    try:
        number = int(timestamp)
        seconds = number / 1000 if abs(number) >= 10**10 else number
        return datetime.fromtimestamp(seconds, UTC).date().isoformat()
    except (TypeError, ValueError, OverflowError, OSError):
        return "[unreadable date]"
