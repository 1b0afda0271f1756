"""What the comment says of an answer, and what the ledger says that Jira holds."""

import pytest

from causelog.domain.contract.policy import Policy
from causelog.domain.delivery import FIRST_LAYOUT
from causelog.ledger import comments
from causelog.projections.comment.content import ticket_comment
from causelog.projections.comment.text import plain_text
from support import conversation as c
from support import steps as s
from support.jira_desk import erase

pytestmark = pytest.mark.parametrize("fake", ["cloud"], indirect=True)


def posted(desk, fake, *steps):
    desk.ledger.record(steps)
    desk.tick()
    return fake.text("OPS-1")


def test_the_comment_shows_an_unsupported_answer_as_such_and_follows_the_conversation(desk, fake):
    desk.record(c.opening(ticket="OPS-1"))
    desk.tick()
    assert fake.calls == []
    text = posted(desk, fake, c.answer(c.INVENTED))
    assert text.startswith("Unsupported answer") and "510" not in text
    assert text.index("Do not rely") < text.index("“940 MiB”") < text.index("UNSUPPORTED") < text.index(c.INVENTED)
    text = posted(desk, fake, c.answer(c.FOUND))
    assert c.FOUND in text and "2 of 2 specifics found" in text and "get_traces failed" in text and "940" not in text
    call = {"type": "tool_call", "run": "agent", "tool": "get_logs", "output": "It restarted."}
    assert "has gone on since this answer" in posted(desk, fake, call)
    calls = len(fake.calls)
    assert posted(desk, fake, call) and len(fake.calls) == calls
    assert "has gone on" not in posted(desk, fake, c.answer("checkout-7d9f ran out of memory."))


def test_an_unsupported_answer_displaces_no_diagnosis_which_leads_with_its_mechanism(desk, fake):
    text = posted(desk, fake, *s.diagnosis())
    assert text.index("Suspected mech") < text.index("Evidence for") < text.index("Receipts") < text.index("worded it")
    text = posted(desk, fake, *c.opening(ticket="OPS-1"), c.answer(c.INVENTED))
    assert "A later run gave an answer that the evidence does not support" in text and "940" not in text


def test_newer_text_is_unsent_and_an_erased_text_may_still_be_in_jira(desk, fake):
    def texts():
        delivered, unsent, holds_erased = comments.compare_texts(desk.ledger, "OPS-1")
        return delivered and plain_text(delivered), unsent and plain_text(unsent), holds_erased

    desk.finish("r1", "First answer")
    assert texts()[0] is None and "First answer" in texts()[1]
    desk.sync()
    assert "First answer" in texts()[0] and texts()[1] is None
    desk.finish("r2", "Second answer", purpose="replay")
    assert "First answer" in texts()[0] and "Second answer" in texts()[1]
    erase(desk.ledger, "r1")
    erase(desk.ledger, "r2")
    assert (texts()[0], texts()[2]) == (None, True) and "First answer" in fake.text("OPS-1")
    desk.sync()
    assert "No finished diagnosis" in texts()[0] and texts()[1:] == (None, False)


def test_a_comment_of_the_first_release_is_rewritten_only_when_it_has_something_new_to_say(desk, fake, monkeypatch):
    desk.ledger.policy = Policy(rules=1)
    desk.finish("r1", "First answer")
    with monkeypatch.context() as before_the_upgrade:
        before_the_upgrade.setattr(
            "causelog.workers.jira.sync.render_comment",
            lambda _ledger, _delivery, views, url: (ticket_comment(views, url, FIRST_LAYOUT), FIRST_LAYOUT),
        )
        desk.sync()
    writes = desk.topics().count("Written")
    assert desk.sync() == desk.sync() == "verified" and desk.topics().count("Written") == writes
    assert comments.compare_texts(desk.ledger, "OPS-1").unsent is None
    assert "The evidence was not read" in posted(desk, fake, s.review(run="r1"))


def test_the_preview_of_runs_with_no_outcome_names_them(desk, fake):
    desk.record([s.run(), s.route(), s.question(), s.reserve()], "import")
    text = plain_text(comments.preview(desk.ledger, "OPS-1", "https://causelog.example.com"))
    assert "1 run on record" in text and "(s1 inconclusive)" in text and "No finished diagnosis" not in text
