"""Marks in a text, and the places that their receipts show."""

import pytest

from support import steps as s
from support.console_pages import parsed
from support.console_runs import MARKUP


@pytest.fixture
def answered(ledger, see):
    """`answered(text, output)` is the answer's part of the run's page."""

    def record(text, output="cart-0 memory: 510Mi"):
        ledger.record([s.run(), s.tool_call(output=output), s.answer(text=text)])
        return see("/runs/r1").one(".answer")

    return record


def marks(answer):
    return [(link.text, link["class"].split()[1]) for link in answer.one(".prose").all("a")]


def test_marks_hold_their_place_after_wide_characters_and_inside_markdown(answered):
    answer = answered("💥 内存\r\n\n| pod | used |\n|:-|-:|\n| `cart-0` | **510** MiB |\n\nIt took 4.7 s.")
    assert answer.one("table").texts("td") == ["cart-0", "510 MiB"]
    assert marks(answer)[0] == ("cart-0", "found")
    assert marks(answer)[-1] == ("4.7 s", "not_found")
    assert not [element for element in answer.walk() if "style" in element.attributes]


def test_an_answer_cannot_mark_its_own_words_or_add_a_link(answered):
    answer = answered(f'\ufdd01\ufdd1It is fine\ufdd2. cart-0 [runs](/fixes) <b>{MARKUP}\n```x"><img>\nhi\n```')
    assert "It is fine" not in dict(marks(answer))
    assert all("/specifics/" in link["href"] for link in answer.one(".prose").all("a"))
    assert not answer.all("img") + answer.all("b")


@pytest.mark.parametrize(
    ("text", "output", "shown", "marked"),
    [
        ("It has 48210 entries.", {"a/b": {"pod": "x", "entries": 48210}}, '{ "pod": "x", "entries": 48210 }', "48210"),
        ("It is cart-17.", {"cart-17": {"up": True}}, '{ " cart-17 ": { "up": true } }', "cart-17"),
        ("It is cart-17.", ["cart-16", "on cart-17 now"], '[ "cart-16", "on cart-17 now" ]', "cart-17"),
        ("It is cart-17.", "x\n" * 99 + "cart-17", "… x x x x x cart-17", "cart-17"),
    ],
)
def test_a_receipt_shows_its_place_among_what_stands_around_it(answered, see, text, output, shown, marked):
    [link] = answered(text, output).one(".prose").all("a")
    place = see(link["href"]).one(".receipt").one("pre")
    assert (place.text, place.one("mark").text) == (shown, marked)


def test_a_figure_that_was_worked_out_shows_each_place_that_it_used(answered, see):
    answer = answered("It used 510 MiB of 800 MiB, which left 290 MiB.", "used: 510Mi\nlimit: 800Mi")
    receipt = see(answer.one(".prose").all("a")[-1]["href"]).one(".receipt")
    assert "difference" in receipt.one("dl").text
    assert {mark.text[:3] for mark in receipt.all("mark")} == {"510", "800"}


def test_a_specific_that_a_step_does_not_have_is_explained(api, answered):
    answered("cart-0 used 510 MiB.")
    assert "Step 3 has 2 specifics" in parsed(api("auditor").get("/runs/r1/steps/3/specifics/3"), 404).text
