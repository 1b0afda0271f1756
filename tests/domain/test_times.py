from datetime import UTC, datetime

import pytest

from causelog.api.console.text import when
from causelog.cli.render.runs import clock
from causelog.domain.times import format_cutoff, parse_cutoff, parse_time

MOMENT = datetime(2026, 8, 4, 14, 41, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        when(MOMENT),
        clock("2026-08-04T14:41:00.5Z"),
        "14:41 UTC on 2026-08-04",
        "20260804T144100.000Z",
        "2026-08-04T14:41Z",
        " 2026-08-04\u00a014:41 utc\n",
        "2026-08-04T16:41:00.000+0200",
        "2026-08-04T16:41:00 02:00",
        "2026-08-04 16:41:00+02",
        "2026-08-04 22:41 UTC+8",
        "2026-08-04 09:41 GMT-5",
        "2026-08-04 20:11 UTC+05:30",
        "2026/08/04 22:41:00.000 +08:00",
        "2026-08-04 14:41:00 +0000 UTC",
        "2026-08-04 22:41:00 +0800 CST",
        "2026-08-04 16:41 CEST",
        "2026-08-04 14:41 (UTC)",
        "2026-08-04 22:41 (UTC+08:00)",
        "2026-08-04 16:41 Europe/Berlin",
        "2026-08-04T16:41:00+02:00[Europe/Berlin]",
        "Tue, 04 Aug 2026 14:41:00 GMT",
        "Tue Aug  4 07:41:00 PDT 2026",
        "Tue Aug 04 2026 16:41:00 GMT+0200 (Central European Summer Time)",
        "August 4, 2026 at 2:41 PM UTC",
        "04/Aug/2026:14:41:00 +0000",
        "1785854460",
        "@1785854460.0",
        "1785854460000",
    ],
)
def test_an_unambiguous_time_is_read(text):
    assert parse_time(text) == MOMENT


@pytest.mark.parametrize("text", ["2026-08-13", "20260813", "13 Aug 2026", "13/08/2026", "8/13/2026"])
def test_a_day_starts_at_midnight_utc(text):
    assert parse_time(text) == datetime(2026, 8, 13, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "repair"),
    [
        ("2026-08-04 14:41", "2026-08-04T14:41:00Z for UTC"),
        ("04/08/2026 14:41 UTC", "write 2026-04-08 or 2026-08-04"),
        ("04.08.2026", "write 2026-04-08 or 2026-08-04"),
        ("2026-08-04 14:41 CST", "CST does not name one zone"),
        ("2026-08-04 14:41 CET+3", "no zone has that offset"),
        ("2026-08-04 14:10-14:40", "no zone has that offset"),
        ("2026-08-04 14:10 14:40 UTC", "more than one time"),
        ("2026-10-25 02:30 Europe/Berlin", "clocks of Europe/Berlin changed"),
        ("2026-03-29 02:30 Europe/Berlin", "clocks of Europe/Berlin changed"),
        ("2026-08-04 14:41 Europe/Atlantis", "no zone Europe/Atlantis"),
        ("14:41 UTC", "lacks the day"),
        ("Aug 4 14:41 UTC", "full year"),
        ("04/Aug/26 14:41 UTC", "full year"),
        ("2026-08", "lacks the day"),
        *((text, "with its zone") for text in ("", "yesterday", "2026-02-30", "2026-13-04", "9" * 50, "1:" * 500)),
        ("0001-01-01 00:00 +08:00", "with its zone"),
    ],
)
def test_any_other_time_is_refused_with_the_repair(text, repair):
    with pytest.raises(ValueError, match=repair):
        parse_time(text)


@pytest.mark.parametrize(
    ("text", "microsecond"),
    [
        ("2026-08-04 14:41:00 UTC", 999_999),
        ("2026-08-04T14:41Z", 999_999),
        ("1785854460", 999_999),
        ("2026-08-04T14:41:00.000Z", 0),
        ("1785854460000", 0),
        ("2026-08-04T14:41:00.25Z", 250_000),
    ],
)
def test_a_cutoff_includes_its_whole_second_unless_it_is_finer(text, microsecond):
    cutoff = parse_cutoff(text)
    assert cutoff == MOMENT.replace(microsecond=microsecond)
    assert parse_cutoff(format_cutoff(cutoff)) == cutoff
