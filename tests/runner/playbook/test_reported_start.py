import pytest

from causelog.domain.values import instant
from causelog.runner.playbook.reported_start import reported_start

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
    ],
)
def test_the_start_is_read_however_it_is_written(text):
    assert reported_start(text, NOW) == instant("2026-07-30T09:25:00Z")


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Slow since 23:50 UTC.", "2026-07-29T23:50:00Z"),
        ("Created: 2026-07-20T09:50:00Z\nSlow since 09:25 UTC.", "2026-07-20T09:25:00Z"),
        ("It was slow, 2026-03-01T09:25Z.", "2026-03-01T09:25:00Z"),
    ],
)
def test_a_start_on_an_earlier_day_is_not_moved_to_today(text, start):
    assert reported_start(text, NOW) == instant(start)


@pytest.mark.parametrize(
    "text",
    [
        "Created: 2026-07-30T09:50:00Z\nSlow.\n\nComment of 2026-07-30T09:55:00Z by the on-call:\nStill slow.",
        "Slow since 09:25.",
        "Slow since 2026-07-30 09:25.",
        "Slow from 08:10-08:30.",
        "Slow on 2026-07-29 08:10-08:30.",
        "Slow since 09:25 UTC yesterday.",
        "On July 28 it was slow from 09:25 UTC.",
        "Slow since 2026-07-30T11:00Z.",
        "Slow since 2026-13-45T25:61Z, or since 09:25 UTC+99.",
        "Slow since 1970-01-01T00:00:00Z.",
    ],
)
def test_a_time_that_is_a_stamp_unclear_impossible_or_past_the_cutoff_is_no_start(text):
    assert reported_start(text, NOW) is None
