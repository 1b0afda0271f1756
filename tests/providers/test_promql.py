import pytest

from causelog.providers.promql import any_of, moves_in_time, selectors, strip_filter


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("up", ["up"]),
        ('sum by (a, b) (rate(x{a="}"}[5m:1m] offset 1h)) / on (a) group_left y', ['x{a="}"}', "y"]),
        ('label_replace(job:x:sum, "a", "$1", "b", "c{d}") or {job="z"} > bool 1e3', ["job:x:sum", '{job="z"}']),
        ("sum(order_total) without (online) # and_this", ["order_total"]),
    ],
)
def test_selectors_are_told_from_functions_labels_and_strings(query, expected):
    assert [selector.text for selector in selectors(query)] == expected


def test_any_name_survives_the_way_into_a_matcher_and_back():
    names = ['a"} or up{b="', "10.0.0.1:9100", "x|y", "back\\slash", "主机 (1)"]
    (selector,) = selectors(f'x{{instance=~"{any_of(names)}"}}')
    assert selector.matchers[0].names() == set(names)


@pytest.mark.parametrize("matcher", ['a=~".+"', 'a!="b"', 'a=~"b|c.*"', 'a=~"b\\\\d"'])
def test_an_open_ended_matcher_names_nothing(matcher):
    assert selectors(f"x{{{matcher}}}")[0].matchers[0].names() is None


def test_only_at_and_a_negative_offset_can_read_the_future():
    assert all(map(moves_in_time, ["x @ 1900000000", "x offset -1h", "x OFFSET (-1h)"]))
    assert not any(map(moves_in_time, ["x offset 1h", 'x{user="a@b"}', "node_timex_offset_seconds"]))


def test_a_final_comparison_is_a_filter():
    assert strip_filter("increase(x[5m]) > 0") == "increase(x[5m])"
    assert strip_filter("sum(x > 0)") is None
