"""The bodies with which an OTLP receiver answers, in the encoding of the request."""

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    408: code_pb2.DEADLINE_EXCEEDED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    429: code_pb2.RESOURCE_EXHAUSTED,
    503: code_pb2.UNAVAILABLE,
}


def write_success(rejected_spans: int, message: str, as_json: bool) -> bytes:
    """A message with no rejected spans is a warning."""
    response = ExportTraceServiceResponse()
    if message:
        response.partial_success.rejected_spans = rejected_spans
        response.partial_success.error_message = message
    return _write(response, as_json)


def write_error(http_status: int, message: str, as_json: bool) -> bytes:
    return _write(Status(code=_CODES.get(http_status, code_pb2.INVALID_ARGUMENT), message=message), as_json)


def _write(message: Message, as_json: bool) -> bytes:
    return MessageToJson(message, indent=None).encode() if as_json else message.SerializeToString()
