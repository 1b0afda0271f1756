"""What the fake Jira does to a comment's body. It shares no code with the product."""

import copy
import functools
import json
import uuid
from pathlib import Path

import jsonschema

SPECS = Path(__file__).resolve().parents[3] / "shared" / "data" / "jira"
LIMIT = 32_767


@functools.cache
def adf_schema():
    """Atlassian's schema, where it is at hand: it is not ours to ship."""
    found = sorted(SPECS.glob("adf-schema-*.full.json"))
    return jsonschema.Draft4Validator(json.loads(found[-1].read_bytes())) if found else None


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
    texts = [node.get("text") for node in nodes(body) if node.get("type") == "text"]
    plain = body.get("version") == 1 and all(text and "\n" not in text for text in texts)
    return plain and (adf_schema() is None or adf_schema().is_valid(body))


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
