"""Checking answers against their evidence, in CPU time.

A file of answers has one JSON object a line: `question`, `answer`, and `calls`, each with `tool`, `arguments`, `output`
and `error`. Each side checks a file in a new process, so that no cache knows an answer.
"""

import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from causelog.client import check_answer

from .evidence import SORTS, Draw
from .rig import Rig, Row

_ANSWERS = 30
_OUTPUT_BYTES = 6_000
# Each kind of specific, with some that are nowhere, so that every index is built and all of the evidence is searched.
_ANSWER = (
    "`cart-7` was OOMKilled at 09:18:31 UTC on 2026-07-30, after 3 restarts. Memory rose from 210 MiB to 77.7 TiB, "
    'and cart-99999 used 1240m of CPU. The log says "request took too long", with status 504, for 3.2 s in total. '
    "I restarted the pod."
)


def write_answers(path: Path, draw: Draw) -> Path:
    with path.open("w") as file:
        for _ in range(_ANSWERS):
            calls = [{"tool": "get", "arguments": {}, "output": make(_OUTPUT_BYTES, draw)} for make in SORTS.values()]
            print(json.dumps({"question": "Why does the cart fail?", "calls": calls, "answer": _ANSWER}), file=file)
    return path


def _time_cpu(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def check_file(path: Path) -> float:
    """Gives the mean milliseconds of an answer. The first only warms up, as on the other side."""
    cases = [json.loads(line) for line in path.read_bytes().splitlines()]
    checks = (partial(check_answer, case["answer"], case["calls"], question=case["question"]) for case in cases)
    _, *seconds = map(_time_cpu, checks)
    return 1000 * sum(seconds) / len(seconds)


def _check_in_new_process(path: Path) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(check_file, path).result()


def _count_words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def measure_reading(rig: Rig) -> Iterator[Row]:
    draw = random.Random(1).randrange
    for path in (write_answers(rig.folder / "synthetic.jsonl", draw), *rig.answers):
        times = rig.take_turns(partial(_check_in_new_process, path), partial(rig.peer, "groundlens", path))
        yield Row(f"checking an answer of {path.name}", "ms", *map(median, times), "groundlens")
    for sort, make in SORTS.items():
        text = make(10**6, draw)
        seconds = _time_cpu(partial(check_answer, _ANSWER, [text])), _time_cpu(partial(_count_words, text))
        yield Row(f"checking against 1 MB of {sort}", "s", *seconds, "counting its words")
