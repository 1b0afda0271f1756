"""Measure the reader on synthetic evidence: CPU time for a megabyte of each sort, and memory for a very large run.

Run it with `python benchmarks/reading.py`. The baseline, measured in the same run, counts the words of the same text.
"""

import json
import random
import re
import resource
import time
from collections import Counter

from causelog.domain.reading import Passage, Reader, Source

START = 1785402000
# Each kind of specific, with some that are nowhere, so that every index is built and all of the evidence is searched.
ANSWER = (
    "`cart-7` was OOMKilled at 09:18:31 UTC on 2026-07-30, after 3 restarts. Memory rose from 210 MiB to 77.7 TiB, "
    'and cart-99999 used 1240m of CPU. The log says "request took too long", with status 504, for 3.2 s in total. '
    "I restarted the pod."
)


def logs(size, draw):
    return "".join(
        f"2026-07-30T09:{at // 60 % 60:02}:{at % 60:02}.{draw(999):03}Z INFO pod=cart-{at % 50} "
        f"request took {draw(5000)}ms bytes={draw(10**7)} status=200\n"
        for at in range(size // 88)
    )


def rows(size, draw):
    return [
        {"name": f"cart-{at}", "cpu": f"{draw(999)}m", "memory_bytes": draw(10**9), "at": "2026-07-30T09:00:00Z"}
        for at in range(size // 94)
    ]


def table(size, draw):
    return "NAME   CPU   MEMORY\n" + "".join(f"cart-{at}   {draw(999)}m   {draw(9999)}Mi\n" for at in range(size // 28))


def prometheus(size, draw):
    result = [
        {
            "metric": {"__name__": "memory_bytes", "pod": f"cart-{pod}"},
            "values": [[START + 30 * at, str(draw(10**9))] for at in range(200)],
        }
        for pod in range(size // 5450)
    ]
    return json.dumps({"data": {"result": result}})


def bare_numbers(size, draw):
    return " ".join(str(draw(10**6)) for _ in range(size // 7))


def read(*loads):
    steps = [
        Source(number, lambda load=load: {"type": "tool_call", "tool": "get", "output": load()})
        for number, load in enumerate(loads)
    ]
    Reader().read([Passage("text", ANSWER, steps)])


def least_cpu_seconds(work):
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def measure_a_large_run(draw):
    started = time.process_time()
    sorts = (logs, rows, table, prometheus)
    read(*(lambda at=at: sorts[at % len(sorts)](95_000, draw) for at in range(1100)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"1,100 reports of 95 KB: peak {peak:.0f} MB, {time.process_time() - started:.0f} s with making them")


def measure_a_megabyte(make, draw):
    output = make(10**6, draw)
    text = output if isinstance(output, str) else json.dumps(output)
    seconds = least_cpu_seconds(lambda: read(lambda: output))
    baseline = least_cpu_seconds(lambda: Counter(re.findall(r"\w+", text)))
    print(f"{make.__name__}: {seconds * 10**6 / len(text):.2f} s a MB, {seconds / baseline:.0f} times the baseline")


if __name__ == "__main__":
    draw = random.Random(1).randrange
    measure_a_large_run(draw)
    for make in (logs, rows, table, prometheus, bare_numbers):
        measure_a_megabyte(make, draw)
