"""A sender's text stays text. The parser here knows no content security policy, so escaping alone must hold."""

import pytest

from causelog.domain.contract.steps import STEPS, step_schema
from causelog.ledger.erasure import erase
from support import fixing
from support import steps as s
from support.console_pages import crawl, parsed
from support.console_runs import MARKUP, eventful, marked_up, with_markup


def assert_inert(page):
    for element in page.walk():
        assert not [name for name in element.attributes if name.startswith(("on", "data-pwn", "style"))], element.tag
    assert [image["src"][:8] for tag in ("img", "script") for image in page.all(tag)] == ["/static/"] * 2


def is_text(schema):
    plain = schema.get("type") == "string" and not {"enum", "const", "format"} & set(schema)
    return plain or any(map(is_text, [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]))


def marked_fields(value, key=None):
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from marked_fields(item, name)
    elif MARKUP in str(value):
        yield key


def test_the_sample_has_markup_in_every_text_field_of_an_accepted_step(ledger):
    schemas = [shape for name in STEPS for shape in (step_schema(name), *step_schema(name).get("$defs", {}).values())]
    fields = {name for schema in schemas for name, field in schema.get("properties", {}).items() if is_text(field)}
    accepted = [step for step, verdict in zip(marked_up(), ledger.record(marked_up()), strict=True) if verdict.accepted]
    assert len(fields) > 40
    assert fields <= set(marked_fields(accepted))


def test_markup_is_inert_on_every_page(api, ledger, session):
    ledger.record(marked_up())
    ledger.record(with_markup([*fixing.transcript("source", fixing.BROKEN), s.run(run="gone")]))
    erase(ledger, "gone" + MARKUP, MARKUP)
    fixes = fixing.ByApi(api("runner"))
    fixes.add(owner=MARKUP, problem=MARKUP, source_runs=["source" + MARKUP], expect={"artifact_refs": [MARKUP]})
    fixes.deployed(MARKUP)
    showing = set()
    for _, page in crawl(session("reviewer", MARKUP), skip="position="):
        assert_inert(page)
        if MARKUP in page.one("main").text:
            showing.add(page.all("title")[0].text.split()[0])
    assert {"Run", "Scenario", "Step", "Replay", "Compare", "Ticket", "Fixes", "Erased"} <= showing


@pytest.mark.parametrize(
    ("path", "name"),
    [
        *(("/", name) for name in ("text", "ticket", "outcome", "since", MARKUP)),
        ("/failures", "build"),
        ("/runs/eventful/replay", "policy"),
        ("/runs/eventful/compare", "other"),
        ("/sign-in", "next"),
    ],
)
def test_markup_in_an_address_is_inert(api, ledger, path, name):
    ledger.record(eventful()[:1])
    response = api("auditor").get(path, params={name: MARKUP})
    assert response.status_code < 500
    assert_inert(parsed(response, response.status_code))
