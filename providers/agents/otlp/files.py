"""Saved OTLP: a request's body in protobuf or JSON, gzipped or not, or what the Collector's file exporter writes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from ....domain.errors import UserError
from ..documents import MAX_FILE_BYTES, as_list, as_object, read_documents
from ..turns import Conversation, Turn
from . import wire
from .progress import Progress
from .reading import read_spans
from .spans import Span
from .traces import FOREVER, content_notice, has_agent, name_run, read_trace, start_of

_SIGNALS = ("resourceSpans", "resource_spans", "resourceLogs", "resourceMetrics")
_GZIP = b"\x1f\x8b"
_LENGTH_BYTES = 4


def recognises(document: Any) -> bool:
    fields = as_object((as_list(document) or [document])[0])
    return any(name in fields for name in _SIGNALS)


def is_binary_export(data: bytes) -> bool:
    with suppress(UserError):
        return bool(_read_protobuf(_inflated(data)))
    return False


def read(data: bytes) -> list[Span]:
    data = _inflated(data)
    requests = _read_protobuf(data)
    if requests is None:
        requests = list(_read_json(data))
    return read_spans(span for request in requests for span in wire.spans_in(request))


def _inflated(data: bytes) -> bytes:
    return wire.inflate(data, MAX_FILE_BYTES) if data.startswith(_GZIP) else data


def _read_protobuf(data: bytes) -> list[ExportTraceServiceRequest] | None:
    """Gives None for what is no protobuf, and no request for an export of logs."""
    messages = list(_split_framed(data)) if data.startswith(b"\0") else [data]
    if not messages or not all(message.startswith(b"\n") for message in messages):  # the tag of the first field
        return None
    with suppress(DecodeError):
        return [ExportTraceServiceRequest.FromString(message) for message in messages]
    with suppress(DecodeError):
        ExportLogsServiceRequest.FromString(messages[0])
        return []
    return None


def _split_framed(data: bytes) -> Iterator[bytes]:
    """The Collector writes each message after its length."""
    start = 0
    while start < len(data):
        length = int.from_bytes(data[start : start + _LENGTH_BYTES])
        start += _LENGTH_BYTES
        yield data[start : start + length] if start + length <= len(data) else b""
        start += length or len(data)


def _read_json(data: bytes) -> Iterator[ExportTraceServiceRequest]:
    if b"\x12" in data[:4096] and data.startswith((b"\n", b"\0")):
        raise UserError("This protobuf is cut off, or is no export of traces. Save the whole body of the request.")
    for document in read_documents(data):
        if document != {} and not recognises(document):
            raise UserError("This JSON has no `resourceSpans`. Give an OTLP export of traces.")
        yield from map(wire.from_json, as_list(document) or [document])


def join(spans: Iterable[Span]) -> Iterator[Conversation]:
    """Yields each run, however its spans were spread over files, and however often they were saved."""
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace].setdefault(span.id, span)
    runs: dict[str, list[list[Span]]] = defaultdict(list)
    oldest_first = sorted(
        (list(trace.values()) for trace in traces.values()), key=lambda one: min(s.start for s in one)
    )
    for trace in filter(has_agent, oldest_first):
        runs[name_run(trace)].append(trace)
    for run, own_traces in runs.items():
        progress = Progress()
        turns: list[Turn] = []
        for trace in own_traces:
            turns += read_trace(trace, progress, FOREVER).turns
        notice = next(filter(None, map(content_notice, own_traces)), None)
        yield Conversation(start_of(own_traces[0], run), turns, notice)
