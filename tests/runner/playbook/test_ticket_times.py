import pytest

from causelog.domain.values import instant
from causelog.runner.playbook.routing.ticket_times import TicketTimes, read_ticket_times

NOW = instant("2026-07-30T10:00:00Z")


@pytest.mark.parametrize(
    "text",
    [
        "Slow since 2026-07-30T09:25Z.",
        "Slow since 2026-07-30 17:25 UTC+8.",
        "Slow since 2026-07-30 14:55 GMT+5:30.",
        "Slow since 2026-07-30T02:25-07:00.",
        "2026-07-30 02:25:00 -0700 it got slow",
        "[2026/07/30 17:25:00.123 +08:00] [WARN] slow",
        "从2026-07-30 17:25+08:00开始变慢",
        "Slow since\r\n9:25\u00a0utc.",
        "On 2026-07-30 it was slow from 17:25 +08:00.",
        "Between 09:25 UTC and 09:40 UTC it was slow.",
        "Deployed at 2026-07-28T10:00Z, and slow since 2026-07-30T09:25Z.",
        "Version of 2024-01-01T00:00Z. Errors: 2026-07-30T09:40Z, 2026-07-30T09:25Z, 0001-01-01T00:00:00Z.",
        "Created: 2026-07-30T09:50:00Z\nDescription: it spiked at around 09:25 UTC.",
        "Slow since 04:25 UTC\u221205:00",
        "Slow since 17:25 UTC + 8",
        "Slow since 09:25 UTC, build 2026-07-28",
        "Slow since 09:25 UTC. It was fine yesterday.",
        "Slow since 5:25 PM SGT",
        "Slow since 9:25 a.m. UTC",
        "Slow since 11h25 CEST",
        "Slow since 11:25 Europe/Berlin",
        "Slow from 09:25 to 09:40 UTC",
        "Slow 09:25\u201309:40 UTC",
        "Slow 09:25 UTC - 09:40 UTC",
        "Slow from 5:25 to 5:40 pm UTC+8",
        "Slow since 09:25 (UTC)",
        "Slow since Jul 30 09:25 UTC",
        "Slow since Thursday, 30 July 2026 at 09:25 GMT",
        "Slow since 23:25 UTC-10 yesterday",
        "It was fine at 08:00 UTC, and slow at 09:25 UTC.",
        "All was fine until 09:25 UTC.",
        "Recovered at 09:50 UTC. It spiked at 09:25 UTC.",
        "It started 35 minutes ago.",
        "Created: 2026-07-30T09:45:00Z\nSlow for the last 20 min.",
        "Slow since 1785403500",
    ],
)
def test_the_start_is_read_however_it_is_written(text):
    assert read_ticket_times(text, NOW).start == instant("2026-07-30T09:25:00Z")


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Slow since 23:50 UTC.", "2026-07-29T23:50:00Z"),
        ("Created: 2026-07-20T09:50:00Z\nSlow since 09:25 UTC.", "2026-07-20T09:25:00Z"),
        ("It was slow, 2026-03-01T09:25Z.", "2026-03-01T09:25:00Z"),
        ("Slow since 09:25 UTC yesterday.", "2026-07-29T09:25:00Z"),
        ("On July 28 it was slow from 09:25 UTC.", "2026-07-28T09:25:00Z"),
        ("Slow since 9am UTC on Monday.", "2026-07-27T09:00:00Z"),
        ("Date: 2026-07-28\nStart: 09:25 UTC", "2026-07-28T09:25:00Z"),
        ("Slow since Dec 31 23:00 UTC", "2025-12-31T23:00:00Z"),
    ],
)
def test_a_start_on_an_earlier_day_is_not_moved_to_today(text, start):
    assert read_ticket_times(text, NOW).start == instant(start)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Slow since 09:25.", "09:25"),
        ("Slow since 2026-07-30 09:25.", "2026-07-30 09:25"),
        ("Slow from 08:10-08:30.", "08:10-08:30"),
        ("Slow on 2026-07-29 08:10-08:30.", "2026-07-29 08:10-08:30"),
        ("Slow since 09:25 CST.", "09:25 CST"),
        ("Slow since 07/06/2026 09:25 UTC.", "07/06/2026 09:25 UTC"),
        ("Slow since 09:25 UTC - 5 users complain.", "09:25 UTC - 5"),
        ("It happened yesterday. It began at 09:25 UTC.", "09:25 UTC"),
        ("Deployed at 08:00 UTC, and slow since 09:25.", "09:25"),
        ("Slow since yesterday.", "since yesterday"),
        ("Slow since 2026-07-30T11:00Z.", "2026-07-30T11:00Z"),
        ("Slow since 2026-13-45T25:61Z.", "2026-13-45T25:61Z"),
        ("Slow since 09:25 UTC+99.", "09:25 UTC+99"),
        ("Slow since 1970-01-01T00:00:00Z.", "1970-01-01T00:00:00Z"),
    ],
)
def test_a_start_that_is_unclear_impossible_or_past_the_cutoff_is_reported_as_unread(text, words):
    assert read_ticket_times(text, NOW) == TicketTimes(unread=words)


def test_when_a_ticket_was_written_is_not_when_its_trouble_began():
    text = "Created: 2026-07-30T09:50:00Z\nSlow.\n\nComment of 2026-07-30T09:55:00Z by the on-call:\nStill slow."
    assert read_ticket_times(text, NOW) == TicketTimes(created=instant("2026-07-30T09:50:00Z"))


def test_ports_and_versions_are_no_times():
    assert read_ticket_times("web-1:9100 and 10.0.1.12:80 run v1.14.10", NOW) == TicketTimes()
