"""From sending OpenTelemetry traces until they can be read, against Phoenix.

Both get the same requests: what the OpenAI Agents SDK exported for one diagnosis, again and again under new ids.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support.servers import eventually
from support.spans import PROTOBUF, captured

from .rig import Rig, Row, Served

_CAPTURE = "openinference-openai-agents/default"
_SPANS_A_TRACE = 15
_TRACES_A_REQUEST = 10
_MANY = 100
_POLL_SECONDS = 0.05
_GIVE_UP_SECONDS = 300

IsReadable = Callable[[httpx.Client, str], bool]


def name_trace(number: int) -> str:
    return f"{number:032x}"


def make_request(numbers: range) -> bytes:
    """One export with a copy of the captured trace for each number."""
    whole = ExportTraceServiceRequest()
    for number in numbers:
        copy = ExportTraceServiceRequest.FromString(b"".join(captured(_CAPTURE)))
        scopes = (scope for resource in copy.resource_spans for scope in resource.scope_spans)
        for span in (span for scope in scopes for span in scope.spans):
            span.trace_id = bytes.fromhex(name_trace(number))
            span.span_id = number.to_bytes(4) + span.span_id[4:]
            if span.parent_span_id:
                span.parent_span_id = number.to_bytes(4) + span.parent_span_id[4:]
        whole.MergeFrom(copy)
    return whole.SerializeToString()


def _has_judged_answer(client: httpx.Client, trace: str) -> bool:
    answer = client.get(f"/v1/runs/{trace}").json().get("answer")
    return answer is not None and answer["support"] == "supported"


def _has_all_spans(client: httpx.Client, trace: str) -> bool:
    spans = client.get("/v1/projects/default/spans", params={"trace_id": trace}).raise_for_status().json()["data"]
    return len(spans) == _SPANS_A_TRACE


class _Receiver:
    def __init__(self, server: Served, is_readable: IsReadable) -> None:
        self._server, self._is_readable = server, is_readable
        self._sent = 0

    def time_traces(self, count: int) -> float:
        """Sends new traces on one connection, as an exporter does. Gives the seconds until the last can be read."""
        numbers = range(self._sent + 1, self._sent + 1 + count)
        self._sent += count
        requests = [make_request(numbers[at : at + _TRACES_A_REQUEST]) for at in range(0, count, _TRACES_A_REQUEST)]
        with self._server.client() as client:
            started = time.perf_counter()
            for request in requests:
                client.post("/v1/traces", content=request, headers=PROTOBUF).raise_for_status()
            while not self._is_readable(client, name_trace(numbers[-1])):
                if time.perf_counter() - started > _GIVE_UP_SECONDS:
                    raise TimeoutError(f"A trace was sent, and {self._is_readable.__name__} never held.")
                time.sleep(_POLL_SECONDS)
            seconds = time.perf_counter() - started
            for number in numbers[::_TRACES_A_REQUEST]:  # no request was dropped
                eventually(partial(self._is_readable, client, name_trace(number)))
        return seconds


def measure_traces(rig: Rig) -> Iterator[Row]:
    with rig.our_server(rig.new_db()) as ours, rig.phoenix_server(rig.new_db()) as phoenix:
        receivers = _Receiver(ours, _has_judged_answer), _Receiver(phoenix, _has_all_spans)
        alone = rig.take_turns(*(partial(receiver.time_traces, 1) for receiver in receivers))
        yield Row("one trace, until it can be read", "s", *map(median, alone), "Phoenix")
        many = rig.take_turns(*(partial(receiver.time_traces, _MANY) for receiver in receivers))
        rates = (_MANY * _SPANS_A_TRACE / median(seconds) for seconds in many)
        yield Row(f"{_MANY} traces, until they can be read", "spans/s", *rates, "Phoenix")
