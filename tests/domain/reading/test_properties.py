"""A figure rendered from a report is found and a perturbed one is not; no text makes the reader fail or go slow."""

import json
import sys
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causelog.domain.reading import Passage, Reader, Source
from causelog.domain.reading.reader import MOST_LOOKUPS
from support.reading import call, claimed, matrix, metric, query, read, sources

SEEDED = settings(max_examples=150, deadline=None, derandomize=True, database=None)

# A dimension's key in a report, and the units that an answer may give it in.
DIMENSIONS = {
    "used_bytes": {"KiB": 2**10, "MiB": 2**20, "Mi": 2**20, "GiB": 2**30, "MB": 1e6},
    "wait_seconds": {"ms": 1e-3, "s": 1, "seconds": 1, "minutes": 60},
    "cpu_cores": {"cores": 1, "millicores": 1e-3},
    "error_ratio": {"%": 0.01},
}
REPORTS = [
    lambda key, value: call("get", {"items": [{key: value}]}),
    lambda key, value: call("get", f"result: {json.dumps({key: value})}"),
    lambda key, value: call("get", json.dumps({"body": json.dumps({key: value})})),
    lambda key, value: call("get", f"level=info {key}={value}"),
    lambda key, value: call("get", matrix(f"app_{key}", {"db-1": [value] * 3})),
]


@st.composite
def figures(draw):
    """A report of one value, with a way to write that value times a factor."""
    key = draw(st.sampled_from(sorted(DIMENSIONS)))
    unit = draw(st.sampled_from(sorted(DIMENSIONS[key])))
    amount = draw(st.floats(20, 90_000))
    form = draw(st.sampled_from(["{:.0f} ", "{:.1f}", "{:,.2f} ", "**{:,.0f} "]))
    report = draw(st.sampled_from(REPORTS))(key, amount * DIMENSIONS[key][unit])
    return report, lambda factor: f"It reached {form.format(amount * factor)}{unit}."


@SEEDED
@given(figures())
def test_a_figure_rendered_from_a_report_is_found(figure):
    report, write = figure
    assert [one.status for one in read(write(1), report).specifics] == ["found"]


@SEEDED
@given(figures(), st.floats(1.2, 9) | st.floats(0.1, 0.8))
def test_a_perturbed_figure_is_marked(figure, factor):
    report, write = figure
    [specific] = read(write(factor), report).specifics
    assert specific.status in ("not_found", "doubtful")


PIECES = [
    *"\"'`“”*|#>-_/\\.,:;()[]{}%~…\n\n  0179eTZİ中٣²",
    *["```", "09:10", ":31", " UTC+99", "2026-02-31", "0000-00-00", "July 4", "1e99", "1,2.3", "2m30s", " MiB", "x"],
    *[" rose ", "I restarted ", " no ", " below ", "tikv-2", "Next steps:", "\\u12", "\\ud83d", "9" * 40, "1785402000"],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=40)
KEYS = st.sampled_from(["points", "values", "value", "metric", "labels", "baseline", "median", "unit", "name", ""])
LEAVES = TEXTS | st.floats(allow_nan=False) | st.integers() | st.sampled_from([None, [1785402000, "1"], "top_sql"])
JSON = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8)


@settings(SEEDED, max_examples=120)
@given(TEXTS, JSON, JSON, st.booleans())
def test_no_text_and_no_report_makes_the_reader_fail(text, output, arguments, is_claim):
    steps = [call(text, output, arguments), query(text), metric("cores", tikv_2=[0, 0, 0, 0, 0, 5, 0])]
    reading = read(text, *steps, claim=claimed(quote=text) if is_claim else None)
    assert type(reading).model_validate_json(json.dumps(reading.as_json(), allow_nan=False)) == reading


def work(text, output):
    """Count the calls that a reading makes, in Python and in C."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    passage = Passage("text", text, sources(call("get", output)))
    sys.setprofile(count)
    try:
        Reader().read([passage])
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    ("sentence", "evidence"),
    [
        ('"a a a a b" ', "a b a "),
        ("5 ms, ", "5 "),
        ("no 09:10:11 ", "2026-01-01T09:10:11Z "),
        ("db-1 has 7Mi; ", '{"name": "db-2", "used": "7Mi"} {"name": "db-1"}\n'),
        ("I restarted a-b.c/", "\\\\["),
        ("((( '`", '{"values": ['),
    ],
)
def test_work_grows_no_faster_than_the_text_and_the_evidence(sentence, evidence):
    small = work(sentence * 3, evidence * 1000)
    assert work(sentence * 12, evidence * 4000) < 5 * small


def test_what_lies_beyond_the_limit_is_marked_in_one_piece():
    *specifics, rest = read("It is 500. " * (MOST_LOOKUPS + 50), call("get", "500")).specifics
    assert (len(specifics), rest.status) == (MOST_LOOKUPS, "doubtful")


def test_each_source_is_loaded_once_and_let_go():
    class Step(dict):
        """A dict that can be watched."""

    loaded = []

    def load():
        assert all(earlier() is None for earlier in loaded)
        loaded.append(weakref.ref(step := Step(call("get", "nothing"))))
        return step

    steps = [Source(number, load) for number in range(20)]
    Reader(cache_bytes=0).read([Passage("a", "It is 500.", steps), Passage("b", "It is db-1.", steps)])
    assert len(loaded) == 20


def test_a_report_is_indexed_once_for_many_readings():
    loads = []
    reader = Reader()
    for _ in range(3):
        source = Source(1, lambda: loads.append(1) or call("get", "500"), key="digest")
        assert reader.read([Passage("text", "It is 500.", [source])])[0].specifics[0].status == "found"
    assert len(loads) == 1
