"""Synthetic tool outputs of about a given number of bytes. `draw(n)` gives a random number below n."""

import json
from collections.abc import Callable

Draw = Callable[[int], int]

_START = 1785402000


def make_logs(size: int, draw: Draw) -> str:
    return "".join(
        f"2026-07-30T09:{at // 60 % 60:02}:{at % 60:02}.{draw(999):03}Z INFO pod=cart-{at % 50} "
        f"request took {draw(5000)}ms bytes={draw(10**7)} status=200\n"
        for at in range(size // 88)
    )


def make_rows(size: int, draw: Draw) -> str:
    rows = [
        {"name": f"cart-{at}", "cpu": f"{draw(999)}m", "memory_bytes": draw(10**9), "at": "2026-07-30T09:00:00Z"}
        for at in range(size // 94)
    ]
    return json.dumps(rows)


def make_table(size: int, draw: Draw) -> str:
    return "NAME   CPU   MEMORY\n" + "".join(f"cart-{at}   {draw(999)}m   {draw(9999)}Mi\n" for at in range(size // 28))


def make_series(size: int, draw: Draw) -> str:
    result = [
        {
            "metric": {"__name__": "memory_bytes", "pod": f"cart-{pod}"},
            "values": [[_START + 30 * at, str(draw(10**9))] for at in range(200)],
        }
        for pod in range(size // 5450)
    ]
    return json.dumps({"data": {"result": result}})


def make_numbers(size: int, draw: Draw) -> str:
    return " ".join(str(draw(10**6)) for _ in range(size // 7))


SORTS = {
    "log lines": make_logs,
    "JSON rows": make_rows,
    "a kubectl table": make_table,
    "Prometheus's replies": make_series,
    "nothing but numbers": make_numbers,
}
