import pytest

from causelog.api.console.text import visible
from causelog.cli.render.terminal import inert
from causelog.projections.comment.text import printable
from causelog.projections.postmortem import plain


@pytest.mark.parametrize("show", [visible, inert, printable, plain])
@pytest.mark.parametrize("character", ["\0", "\x1b", "\x9b", "\u202e", "\u2066", "\ud800", "\uffff"], ids=ascii)
def test_no_medium_shows_an_unsafe_character(show, character):
    shown = show(f"é{character}中")
    assert character not in shown
    assert (shown[0], shown[-1]) == ("é", "中")
