"""What the fake Jira does to a comment's body. It shares no code with the product."""

import copy
import functools
import json
import os
import uuid
from pathlib import Path

import jsonschema

SPECS = Path(os.environ.get("JIRA_SPECS") or Path(__file__).resolve().parents[3] / "shared" / "data" / "jira")
LIMIT = 32_767


def _exactly(optional=None, **required):
    properties = {**required, **(optional or {})}
    return {"type": "object", "properties": properties, "required": [*required], "additionalProperties": False}


def _node(kind, optional=None, **required):
    return _exactly(optional, type={"enum": [kind]}, **required)


def _some(*kinds, least=1):
    return {"type": "array", "items": {"anyOf": list(kinds)}, "minItems": least}


_MARKS = _some(_node("strong"), _node("link", attrs=_exactly(href={"type": "string", "pattern": "^https?://"})))
_TEXT = _node("text", {"marks": _MARKS}, text={"type": "string", "minLength": 1, "not": {"pattern": "\n"}})
_INLINE = _some(_TEXT, _node("hardBreak"), least=0)
_PARAGRAPH = _node("paragraph", content=_INLINE)
_HEADING = _node("heading", attrs=_exactly(level={"enum": [1, 2, 3, 4, 5, 6]}), content=_INLINE)
_LIST = _node("bulletList", content=_some(_node("listItem", content=_some(_PARAGRAPH))))
_SUBSET = _node("doc", version={"enum": [1]}, content=_some(_PARAGRAPH, _HEADING, _LIST))


@functools.cache
def adf_schemas():
    """The few nodes that Causelog may send, and Atlassian's schema where it is at hand: it is not ours to ship."""
    theirs = [json.loads(path.read_bytes()) for path in SPECS.glob("adf-schema-*.full.json")]
    return [jsonschema.Draft4Validator(schema) for schema in (_SUBSET, *theirs)]


def doc(*paragraphs):
    content = [{"type": "paragraph", "content": [{"type": "text", "text": text}]} for text in paragraphs]
    return {"type": "doc", "version": 1, "content": content}


def nodes(node):
    yield node
    for child in node.get("content", ()):
        yield from nodes(child)


def words(body):
    """All that a reader sees of a body."""
    if isinstance(body, str):
        return body
    return "".join(node.get("text", "") if node["type"] == "text" else "\n" for node in nodes(body)).strip()


def is_valid(body):
    return _is_valid(json.dumps(body))


@functools.lru_cache(maxsize=256)
def _is_valid(serialized):
    body = json.loads(serialized)
    return all(schema.is_valid(body) for schema in adf_schemas())


def size(body, rule):
    counted = json.dumps(body, ensure_ascii=False, separators=(",", ":")) if rule == "serialized" else words(body)
    return len((body if isinstance(body, str) else counted).encode("utf-16-le")) // 2


def truncated(body, rule, limit):
    if isinstance(body, str):
        return body[:limit]
    body = copy.deepcopy(body)
    while size(body, rule) > limit:
        body["content"].pop()
    return body


def normalised(body):
    """Every change on saving that has been reported or is suspected."""
    if isinstance(body, str):
        return body.replace("\n", "\r\n") + "\r\n"
    body = copy.deepcopy(body)
    for node in list(nodes(body)):
        if node["type"] == "text":
            node["marks"] = node.get("marks", [])[::-1]
        elif node["type"] != "doc":
            node["attrs"] = {**node.get("attrs", {}), "localId": str(uuid.uuid4())}
        if node["type"] == "paragraph":
            node["content"] = [part for child in node["content"] for part in _split(child)]
    body["content"].append({"type": "paragraph", "content": []})
    return body


def _split(node):
    text = node.get("text", "")
    return [{**node, "text": text[:1]}, {**node, "text": text[1:]}] if len(text) > 1 else [node]
