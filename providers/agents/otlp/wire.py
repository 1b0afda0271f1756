"""OTLP as it is sent and saved: protobuf or JSON, perhaps gzipped."""

import gzip
import io
import json
import re
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, SpanFlags, Status

from ....domain.errors import TooLarge, UserError
from ....domain.text import clip
from ....domain.values import Json
from ..documents import as_list, as_object, first_of, text_in

_HEX_ID = re.compile(r"[0-9a-fA-F]{16}|[0-9a-fA-F]{32}")
_ID_FIELDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
_LATEST_NANOSECOND = 2**63 - 1


class RawSpan(NamedTuple):
    trace: str
    id: str
    parent: str
    has_remote_parent: bool
    name: str
    start: int
    """In nanoseconds since 1970."""
    end: int
    failed: bool
    problem: str | None
    """What the span says went wrong."""
    attributes: Json
    resource: Json


def inflate(data: bytes, most_bytes: int) -> bytes:
    """Undoes gzip, and stops as soon as the limit is passed."""
    try:
        inflated = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most_bytes + 1)
    except (OSError, EOFError, zlib.error):
        raise UserError("This is not whole gzip data. Send it again, or without compression.") from None
    if len(inflated) > most_bytes:
        raise TooLarge(f"This inflates to more than {most_bytes // 2**20} MiB. Export smaller batches.")
    return inflated


def from_protobuf(data: bytes) -> ExportTraceServiceRequest:
    try:
        return ExportTraceServiceRequest.FromString(data)
    except DecodeError:
        raise UserError("This is not an OTLP export of traces in protobuf. Check the exporter's protocol.") from None


def from_json(document: Any) -> ExportTraceServiceRequest:
    if not isinstance(document, dict):
        raise UserError("An OTLP export in JSON is one object, with `resourceSpans`.")
    try:
        # Protobuf refuses half of a surrogate pair, which an exporter leaves when it shortens a text.
        whole = json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
        for span in _spans_in_json(whole):
            _ids_to_base64(span)
        return ParseDict(whole, ExportTraceServiceRequest(), ignore_unknown_fields=True)
    except (ParseError, RecursionError, TypeError) as error:
        raise UserError(f"This is not an OTLP export of traces in JSON: {clip(str(error), 200)}") from None


def _spans_in_json(document: Json) -> Iterator[Json]:
    for resource in as_list(first_of(document, "resourceSpans", "resource_spans")):
        for scope in as_list(first_of(as_object(resource), "scopeSpans", "scope_spans")):
            yield from map(as_object, as_list(as_object(scope).get("spans")))


def _ids_to_base64(span: Json) -> None:
    """OTLP writes ids in hex, which protobuf's own JSON reader would take for base64."""
    span.pop("links", None)
    for name in _ID_FIELDS:
        if isinstance(span.get(name), str) and _HEX_ID.fullmatch(span[name]):
            span[name] = b64encode(bytes.fromhex(span[name])).decode()


def count_spans(request: ExportTraceServiceRequest) -> int:
    return sum(len(scope.spans) for resource in request.resource_spans for scope in resource.scope_spans)


def count_nameless(request: ExportTraceServiceRequest) -> int:
    scopes = (scope for resource in request.resource_spans for scope in resource.scope_spans)
    return sum(not _has_ids(span) for scope in scopes for span in scope.spans)


def _has_ids(span: Span) -> bool:
    return any(span.trace_id) and any(span.span_id)


def spans_in(request: ExportTraceServiceRequest) -> Iterator[RawSpan]:
    """Yields each span that has both of its ids."""
    for resource_spans in request.resource_spans:
        resource = _to_object(resource_spans.resource.attributes)
        for scope in resource_spans.scope_spans:
            yield from (_to_raw(span, resource) for span in scope.spans if _has_ids(span))


def _to_raw(span: Span, resource: Json) -> RawSpan:
    failed = span.status.code == Status.STATUS_CODE_ERROR
    return RawSpan(
        trace=span.trace_id[:16].hex(),
        id=span.span_id[:8].hex(),
        parent=span.parent_span_id[:8].hex() if any(span.parent_span_id) else "",
        has_remote_parent=bool(span.flags & SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK),
        name=span.name,
        start=min(span.start_time_unix_nano, _LATEST_NANOSECOND),
        end=min(max(span.end_time_unix_nano, span.start_time_unix_nano), _LATEST_NANOSECOND),
        failed=failed,
        problem=_problem_of(span) if failed else None,
        attributes=_to_object(span.attributes),
        resource=resource,
    )


def _problem_of(span: Span) -> str | None:
    """Prefers an exception's message, since a status may hold the whole traceback."""
    exceptions = [_to_object(event.attributes) for event in span.events if event.name == "exception"]
    last = exceptions[-1] if exceptions else {}
    return text_in(last, "exception.message") or span.status.message or text_in(last, "exception.type")


def _to_object(pairs: Iterable[KeyValue]) -> Json:
    return {pair.key: _to_value(pair.value) for pair in pairs}


def _to_value(value: AnyValue) -> Any:
    if text := value.string_value:
        return text
    match value.WhichOneof("value"):
        case "array_value":
            return [_to_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _to_object(value.kvlist_value.values)
        case "bytes_value":
            return value.bytes_value.decode(errors="replace")
        case None:
            return None
        case kind:
            return getattr(value, kind)
