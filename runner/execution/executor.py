"""The Provider Executor: it runs a scenario's queries on its route's providers, and records what came of each.

The executor records every query, and treats trouble in these ways:

- Transient error, or timeout: tried again, `retries` times.
- A recognized shape rejection, such as Prometheus's point limit: one changed request, kept in the query's `meta`. It
  costs no round.
- Refused login, unsupported operation: that operation is not sent again in the run.
- A reply that says it is partial: kept as `top_n_limited`, with the error `provider_partial_reply`. If it is empty,
  it is `unclassified_empty`.
- The same request again: answered from the first.
- A range past the cutoff, `@`, or a negative `offset`; at a cutoff, a tool that cannot be confined to it: refused as
  `query_past_cutoff`.
- A selector or TopSQL request that names neither the route's instance nor an observed dependency; a start over 7
  days before the window; a provider that the route does not name; an operation whose scope cannot be checked:
  refused as `query_out_of_scope`.

A route names its `provider`, and any further ones in `meta.moreProviders`. A query on one of those has
`meta.provider`. No provider stands in for another. A route with no instance may read all that its provider serves.
Rules and metadata have no history, so at a past cutoff they are today's.

An empty metric result gets one validation query, and only the executor classifies it:

- `verified_empty`: The query ends in a comparison, and without it every series has samples all through the range.
- `missing`: The validation is empty too, as with a renamed metric.
- `unexplained_empty`: The series exist, but do not explain the empty result.
- `unclassified_empty`: No validation was possible. Also any empty result of another operation.

A report holds at most 128 KiB. It keeps its times, its unit and what was asked, and counts the rows that it left
out.
"""

import asyncio
import json
from collections.abc import Mapping, Sequence

from ...domain.contract.masking import mask
from ...domain.run.records import ErrorRecord
from ...domain.values import Json
from ...providers.base import ProviderError, TerminalError, TransientError
from ...providers.report_models import MetricReport
from ..agents import Query, Result
from ..journal import Journal
from ..request import Attachment
from .scope import Scope
from .sources import Answer, Source

MAX_QUERIES_A_ROUND = 48
_CONCURRENT_QUERIES = 4
_INTERRUPTED = TransientError("provider_timeout", "The provider had not answered by the evidence deadline.")


class Executor:
    """`sources` are the providers that the route names, by name. The first is its own."""

    def __init__(self, sources: Mapping[str, Source], scope: Scope, journal: Journal) -> None:
        self._sources = sources
        self._own_provider = next(iter(sources))
        self._scope = scope
        self._journal = journal
        self._slots = asyncio.Semaphore(_CONCURRENT_QUERIES)
        self._ids: set[str] = set()
        self._answered: dict[str, asyncio.Task[Result]] = {}
        self._results: dict[str, Result] = {}
        self._planned = 0

    @property
    def results(self) -> list[Result]:
        """Those of the open round."""
        return list(self._results.values())

    @property
    def more_providers(self) -> dict[str, frozenset[str]]:
        """The operations of the route's further providers, by name."""
        return {name: source.operations for name, source in self._sources.items() if name != self._own_provider}

    def next_round(self) -> None:
        self._results, self._planned = {}, 0

    def attach(self, attachments: Sequence[Attachment]) -> None:
        """An attachment is no artifact of its own: its provenance stands inside a compact report."""
        for number, attachment in enumerate(attachments, 1):
            report = mask({"kind": "attachment", **attachment.model_dump()})
            request = {"operation": "attachment", "name": attachment.name}
            answer = Answer("ok" if attachment.whole else "top_n_limited", report)
            self._record(f"attachment-{number}", self._own_provider, request, answer)

    async def run(self, queries: Sequence[Query]) -> None:
        allowed = queries[: max(0, MAX_QUERIES_A_ROUND - self._planned)]
        self._planned += len(allowed)
        if len(allowed) < len(queries):
            message = f"A round takes {MAX_QUERIES_A_ROUND} queries at most. The rest were not sent."
            self._journal.write("acquisition_error", {"code": "query_limit_reached", "message": message})
        keys = [self._identify(query) for query in allowed]
        async with asyncio.TaskGroup() as group:
            for key, query in zip(keys, allowed, strict=True):
                if key not in self._answered:  # an identical request is never sent twice
                    self._answered[key] = group.create_task(self._execute(query))
        for key, query in zip(keys, allowed, strict=True):
            result = self._answered[key].result()
            self._results[result.query_id] = result
            if query.dependency_label and (report := result.read(MetricReport)):
                self._scope.follow(query.dependency_label, report)

    def _identify(self, query: Query) -> str:
        asked = [query.provider or self._own_provider, query.request.as_json()]
        return json.dumps(asked, sort_keys=True)

    async def _execute(self, query: Query) -> Result:
        provider = query.provider or self._own_provider
        try:
            source = self._find_source(provider)
            request = self._scope.admit(query.request)
        except ProviderError as refusal:
            return self._record(query.id, provider, query.request.as_json(), Answer.failure(refusal))
        try:
            async with self._slots:
                answer = await source.answer(request)
        except asyncio.CancelledError:
            self._record(query.id, provider, request.as_json(), Answer.failure(_INTERRUPTED))
            raise
        return self._record(query.id, provider, request.as_json(), answer)

    def _find_source(self, provider: str) -> Source:
        if provider not in self._sources:
            message = f"The route does not name the provider {provider}. It names {', '.join(self._sources)}."
            raise TerminalError("query_out_of_scope", message)
        return self._sources[provider]

    def _record(self, wanted_id: str, provider: str, request: Json, answer: Answer) -> Result:
        query_id = self._unused(wanted_id)
        error: ErrorRecord | None = answer.error and {**answer.error, "queryId": query_id}
        ref = self._journal.ref(query_id) if answer.report else None
        read = answer.notes.get("changedRequest", request)
        notes = answer.notes if provider == self._own_provider else {**answer.notes, "provider": provider}
        if error:
            self._journal.write("acquisition_error", error)
        step = {
            "queryId": query_id,
            "operation": request["operation"],
            "request": request,
            "status": answer.status,
            "interval": {"start": read["start"], "end": read["end"]} if ref and "start" in read else None,
            "ref": ref,
            "report": answer.report,
            "handoffFields": request.get("handoffFields"),
            "meta": notes or None,
        }
        self._journal.write("query", step)
        self._results[query_id] = Result(query_id, request["operation"], answer.status, ref, answer.report, error)
        return self._results[query_id]

    def _unused(self, wanted: str) -> str:
        """A ref names one report for good, so an id that comes again gets a number."""
        query_id, number = wanted, 1
        while query_id in self._ids:
            number += 1
            query_id = f"{wanted}-{number}"
        self._ids.add(query_id)
        return query_id
