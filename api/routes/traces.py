"""POST /v1/traces: OTLP over HTTP."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from ...domain.contract.intake import parse_json
from ...domain.errors import Forbidden, TooLarge, UserError
from ...ledger.spans import PackedSpan, PackedTrace, Refusal, SpanIntake
from ...providers.agents.otlp import replies, wire
from ...providers.agents.otlp.reading import pack, read_spans
from ...providers.agents.otlp.spans import Span
from ...providers.agents.otlp.traces import content_notice, has_agent, name_run
from ..access import Runner
from ..transport.body_limits import MAX_EXPORT_BYTES, check_json_weight
from ..transport.problems import Unsupported, headers_of, problem_of

MAX_SPANS = 100_000
_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_DECODERS = ThreadPoolExecutor(2, "otlp")
"""Few, since each holds an inflated request."""

_BOTH_TYPES = {_PROTOBUF: {"schema": {"type": "string", "format": "binary"}}, _JSON: {"schema": {"type": "object"}}}
_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The spans are durable. An `ExportTraceServiceResponse`.", "content": _BOTH_TYPES},
    **{
        status: {"description": f"{meaning} A `google.rpc.Status`.", "content": _BOTH_TYPES}
        for status, meaning in {
            400: "The request cannot be read.",
            401: "The token is missing or not valid.",
            403: "The token's role does not allow this, or the run belongs to another sender.",
            408: "The body came too slowly.",
            413: "A limit was passed.",
            415: "The body is neither protobuf nor JSON, or is compressed with something other than gzip.",
            429: "The sender is past the rate limit.",
            503: "The store is out of reach, or too many spans wait. Send the same again after `Retry-After`.",
        }.items()
    },
}


class _Export(NamedTuple):
    traces: list[PackedTrace]
    refusals: list[Refusal]
    notice: str | None


class _OtlpRoute(APIRoute):
    """Answers errors, those of the token too, in OTLP's form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_errors(request: Request) -> Response:
            try:
                return await handle(request)
            except UserError as error:
                problem, headers = problem_of(error), headers_of(error)
            body = replies.write_error(problem["status"], problem["detail"], _is_json(request))
            return _reply(request, body, problem["status"], headers)

        return handle_errors


def trace_routes(intake: SpanIntake) -> APIRouter:
    router = APIRouter(tags=["steps"], route_class=_OtlpRoute)
    described = {"requestBody": {"required": True, "content": _BOTH_TYPES}}

    @router.post("/v1/traces", response_class=Response, responses=_REPLIES, openapi_extra=described)
    async def send_traces(request: Request, token: Runner) -> Response:
        """An agent's OpenTelemetry spans. They become a run soon after their trace has ended."""
        is_gzipped = _check_encoding(request)
        sender = token.principal
        decoding = _DECODERS.submit(_decode, await request.body(), _is_json(request), is_gzipped, sender.person)
        export = await asyncio.wrap_future(decoding)
        refusals = await run_in_threadpool(intake.keep, export.traces, sender)
        # Exporters pass over a partial success in silence, so they hear an error if nothing was theirs to send.
        if refusals and len(refusals) == len(export.traces) and isinstance(refusals[0].reason, Forbidden):
            raise refusals[0].reason
        refusals += export.refusals
        messages = dict.fromkeys([*(str(refusal.reason) for refusal in refusals), export.notice])
        rejected = sum(refusal.spans for refusal in refusals)
        return _reply(request, replies.write_success(rejected, " ".join(filter(None, messages)), _is_json(request)))

    return router


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _is_json(request: Request) -> bool:
    return _media_type(request) == _JSON


def _reply(request: Request, body: bytes, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(body, status, headers, _JSON if _is_json(request) else _PROTOBUF)


def _check_encoding(request: Request) -> bool:
    """Returns whether the body is gzipped."""
    if _media_type(request) not in (_PROTOBUF, _JSON, "application/protobuf"):
        raise Unsupported(f"Send {_PROTOBUF} or {_JSON}: set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf.")
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "none", "gzip"):
        raise Unsupported("Only gzip is inflated here. Set OTEL_EXPORTER_OTLP_COMPRESSION=gzip, or unset it.")
    return encoding == "gzip"


def _decode(body: bytes, is_json: bool, is_gzipped: bool, person: str | None) -> _Export:
    """Reads a request's body into masked spans, by trace."""
    if is_gzipped:
        body = wire.inflate(body, MAX_EXPORT_BYTES)
    if is_json:
        check_json_weight(body)
    request = wire.from_json(parse_json(body or b"{}")) if is_json else wire.from_protobuf(body)
    count = wire.count_spans(request)
    if count > MAX_SPANS:
        raise TooLarge(f"A request holds at most {MAX_SPANS:,} spans. Export smaller batches.")
    nameless = wire.count_nameless(request)
    refusals = [Refusal(nameless, UserError("A span needs a trace id and a span id."))] if nameless else []
    traces: dict[str, list[Span]] = defaultdict(list)
    for span in read_spans(wire.spans_in(request)):
        traces[span.trace].append(replace(span, person=person))
    notice = next(filter(None, map(content_notice, traces.values())), None)
    return _Export(list(map(_pack_trace, traces.values())), refusals, notice)


def _pack_trace(spans: list[Span]) -> PackedTrace:
    packed = [PackedSpan(span.id, max(span.end, 1) if span.is_root else 0, pack(span)) for span in spans]
    return PackedTrace(spans[0].trace, name_run(spans), has_agent(spans), packed)
