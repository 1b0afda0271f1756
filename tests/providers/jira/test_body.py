import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causelog.projections.comment.text import Comment, Entry, Section, plain_text, quoted
from causelog.providers.jira import adf, wiki
from causelog.providers.jira.body import MOST_UNITS, PLACEHOLDER, digest, text_of, write_body
from support import fake_jira_bodies as bodies

MARKUP = [
    "{noformat}",
    "{NoFormat:x}",
    "{code}",
    "{a: 1}",
    "[~admin]",
    "[x|javascript:1]",
    "!a.png!",
    "*b*",
    "h1. ",
    "\\",
]
ODD = ["\n", "\r\n", "\n\n", " ", "\t", "\x00", "\x1b[31m", "\ud83d", "😀", "磁盘", "<!-- x -->", "\u202e", "a"]
texts = st.lists(st.sampled_from(MARKUP + ODD), max_size=8).map("".join)
EDITIONS = pytest.mark.parametrize("edition", ["cloud", "datacenter"])


def saying(*texts, scenarios=1):
    section = Section("Scenario", (*quoted("One", *texts[:1]), *quoted("Many", *texts)))
    foot = (Entry("Open the run", link="https://causelog.example.com/runs/r%201"), Entry("The end."))
    return Comment((Section("Diagnosis", quoted("Outcome", "diagnosed")),), (section,) * scenarios, foot)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(texts, max_size=3))
def test_any_text_gives_a_valid_document(texts):
    for schema in bodies.adf_schemas():
        schema.validate(write_body(saying(*texts), "cloud"))


@pytest.mark.parametrize(
    "block",
    [
        {"type": "paragraph", "content": [{"type": "text", "text": ""}]},
        {"type": "paragraph", "content": [{"type": "text", "text": "a", "colour": "red"}]},
        {"type": "text", "text": "a"},
        {"type": "bulletList", "content": []},
        {"type": "bulletList", "content": [{"type": "listItem", "content": []}]},
        {"type": "bulletList", "content": [{"type": "listItem", "content": [{"type": "text", "text": "a"}]}]},
        {"type": "heading", "content": []},
        {"type": "heading", "attrs": {"level": 7}, "content": []},
    ],
)
def test_each_schema_refuses_what_jira_is_known_to_refuse(block):
    assert not any(
        schema.is_valid({"type": "doc", "version": 1, "content": [block]}) for schema in bodies.adf_schemas()
    )


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(texts, max_size=3))
def test_any_text_stays_text_and_survives_what_jira_changes_on_saving(texts):
    document, source = write_body(saying(*texts), "cloud"), write_body(saying(*texts), "datacenter")
    kinds = {node["type"] for node in bodies.nodes(document)}
    assert kinds <= {"doc", "heading", "paragraph", "text", "hardBreak", "bulletList", "listItem"}
    assert all(node["text"].replace("\t", " ").isprintable() for node in bodies.nodes(document) if "text" in node)
    outside_blocks = "".join(re.split(r"(?i)\{noformat[^}]*\}", source)[::2])
    assert not any(markup in outside_blocks for markup in MARKUP)
    assert "[~" not in source
    assert outside_blocks.endswith("The end.")
    assert [digest(bodies.normalised(body)) for body in (document, source)] == [digest(document), digest(source)]


def test_reported_empty_text_makes_no_empty_node():
    # https://github.com/fullsend-ai/fullsend/pull/5996
    document = write_body(saying("a\n\nb", "", "  "), "cloud")
    assert bodies.is_valid(document)
    assert [node["text"] for node in bodies.nodes(document) if "text" in node][4:7] == ["One:", " a", "b"]


def test_reported_braces_in_prose_are_fenced_in_wiki_markup():
    # https://github.com/sooperset/mcp-atlassian/issues/1548
    source = wiki.write_markup(saying("set {a: 1} and {code} then {noformat} x"))
    assert "*One:*\n{noformat}\nset {a: 1} and {code} then { noformat} x\n{noformat}" in source


@EDITIONS
@pytest.mark.parametrize("text", ["x" * 40_000, "😀" * 17_000, "a\n" * 9_000, "[~" * 8_000], ids="xebm")
@pytest.mark.parametrize("scenarios", [1, 300])
def test_reported_the_finished_body_fits_by_every_way_of_counting(edition, text, scenarios):
    # https://github.com/mozilla/jira-bugzilla-integration/issues/1030
    body = write_body(saying(text, "and more", scenarios=scenarios), edition)
    assert max(bodies.size(body, "text"), bodies.size(body, "serialized")) <= MOST_UNITS
    assert "Shortened to fit" in text_of(body)
    assert ("Scenarios left out" in text_of(body)) == (scenarios > 1)
    assert "diagnosed" in text_of(body)
    assert "runs/r%201" in text_of(body)


@EDITIONS
def test_a_long_list_is_cut_with_a_count_and_a_comment_that_fits_is_not_cut(edition):
    assert re.search(r"and \d+ more", text_of(write_body(saying(*(f"finding {n}" for n in range(5000))), edition)))
    assert "Shortened" not in text_of(write_body(saying("x" * 14_000), edition))


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content[1]["content"][1].update(text="  diagnosed"),
        lambda content: content[1].update(type="codeBlock"),
        lambda content: content[-2]["content"][-1]["marks"][0]["attrs"].update(href="https://example.com"),
        lambda content: content[1]["content"].append({"type": "mention", "attrs": {"id": "1"}}),
        lambda content: content.pop(),
    ],
)
def test_a_change_of_meaning_changes_the_digest(change):
    document = write_body(saying("a"), "cloud")
    before = digest(document)
    change(document["content"])
    assert digest(document) != before


def test_the_placeholder_says_nothing_of_a_diagnosis():
    assert plain_text(PLACEHOLDER) == wiki.write_markup(PLACEHOLDER) == "Review in progress."


def test_a_persons_document_reads_as_text():
    def node(kind, *content, **attrs):
        return {"type": kind, "content": list(content), "attrs": attrs}

    def text(words, **more):
        return {"type": "text", "text": words, **more}

    link = [{"type": "link", "attrs": {"href": "https://example.com/d"}}]
    document = node(
        "doc",
        node("paragraph", node("mention", id="1", text="@Ops"), text(" see "), text("this", marks=link)),
        node("bulletList", node("listItem", node("paragraph", text("one"), node("hardBreak"), text("two")))),
        node("codeBlock", text("SELECT 1\nFROM t")),
        node("table", node("tableRow", *(node("tableCell", node("paragraph", text(cell))) for cell in "ab"))),
        node("mediaSingle", node("media", id="x", alt="cpu.png")),
    )
    assert adf.read_text(document) == (
        "@Ops see this (https://example.com/d)\n- one\n  two\nSELECT 1\nFROM t\na | b\n[attachment cpu.png]"
    )
