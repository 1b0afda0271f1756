"""Calling a provider: bounded in time, in retries and in size, and masked."""

import asyncio
import threading
from concurrent.futures import Future
from dataclasses import replace

import orjson

from ...domain.contract.masking import mask, mask_text
from ...providers.base import MAX_REPORT_BYTES, Provider, ProviderError, Report, Request, TerminalError, TransientError
from ..request import Limits

_FIRST_PAUSE_SECONDS = 0.25


async def fetch(provider: Provider, request: Request, limits: Limits) -> Report:
    """Raises the last ProviderError. Only transient ones are retried."""
    for attempt in range(limits.retries):
        try:
            return await _fetch_once(provider, request, limits.query_seconds)
        except TransientError:
            await asyncio.sleep(_FIRST_PAUSE_SECONDS * 2**attempt)
    return await _fetch_once(provider, request, limits.query_seconds)


async def _fetch_once(provider: Provider, request: Request, seconds: float) -> Report:
    answer: Future[Report] = Future()
    answer.set_running_or_notify_cancel()

    def call() -> None:
        try:
            answer.set_result(_check_report(provider.fetch(request, seconds)))
        except ProviderError as error:
            error.message = mask_text(error.message)[:1000]
            answer.set_exception(error)
        except Exception as error:  # a plug-in's own exception may quote a credential: name its type only
            answer.set_exception(TerminalError("provider_crashed", f"The provider raised {type(error).__name__}."))

    # A daemon thread, not a pool's: a provider that never returns must hold up neither the run nor the exit.
    threading.Thread(target=call, daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(answer), seconds)
    except TimeoutError:
        raise timed_out(seconds) from None


def timed_out(seconds: float) -> TransientError:
    return TransientError("provider_timeout", f"The provider did not answer within {seconds:.3g} s.")


def _check_report(report: Report) -> Report:
    encoded = orjson.dumps(report.body)
    if len(encoded) > MAX_REPORT_BYTES:
        raise TerminalError("provider_bad_reply", f"The report has {len(encoded):,} bytes, over the limit of 128 KiB.")
    return replace(report, body=mask(orjson.loads(encoded)))
