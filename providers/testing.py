"""The provider test kit: call `check_provider` from the tests of a command or a plug-in."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from .base import Provider, ProviderError, RangeRequest, Report, Request
from .report_schemas import problems

_LONG_AGO = datetime(2001, 1, 1, tzinfo=UTC)


def check_provider(provider: Provider, requests: Sequence[Request], timeout: float = 10) -> None:
    """Raise an AssertionError that lists every rule which the provider breaks.

    Give at least one request for each of its operations, each about a past time for which it has data.
    """
    asked = {request.operation for request in requests}
    found = [f"{operation}: no request was given for it" for operation in sorted(provider.operations - asked)]
    found += [f"{operation}: it is not among the operations" for operation in sorted(asked - provider.operations)]
    for request in requests:
        found += [f"{request.operation}: {problem}" for problem in _check(provider, request, timeout)]
    if found:
        raise AssertionError("\n".join(found))


def _check(provider: Provider, request: Request, timeout: float) -> Iterator[str]:
    try:
        started = time.monotonic()
        report = provider.fetch(request, timeout)
        if time.monotonic() - started > timeout:
            yield f"it took longer than its timeout of {timeout} s"
        yield from problems(request, report)
        if report.coverage == "empty":
            yield "the report is empty, so nothing was tested: ask for a time with data"
        with ThreadPoolExecutor(4) as pool:
            if any(again != report for again in pool.map(provider.fetch, [request] * 4, [timeout] * 4)):
                yield "the same request, sent from several threads, got another report"
        if isinstance(request, RangeRequest):
            yield from _check_range(provider, request, timeout)
    except ProviderError as error:
        yield f"{error.code}: {error.message}"


def _check_range(provider: Provider, request: Request, timeout: float) -> Iterator[str]:
    """A cutoff holds only if the provider keeps to the range that it is given."""
    assert isinstance(request, RangeRequest)
    first_half = request.model_copy(update={"end": request.start + (request.end - request.start) / 2})
    for problem in problems(first_half, provider.fetch(first_half, timeout)):
        yield f"for half the range, {problem}"
    long_ago = request.model_copy(update={"start": _LONG_AGO, "end": _LONG_AGO + timedelta(hours=1)})
    if (report := _report_or_none(provider, long_ago, timeout)) and report.coverage != "empty":
        yield "for a range with no data, the coverage must be empty"


def _report_or_none(provider: Provider, request: Request, timeout: float) -> Report | None:
    try:
        return provider.fetch(request, timeout)
    except ProviderError:  # a range beyond its retention may be refused
        return None
