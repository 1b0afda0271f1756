"""The playbook's Response Agent: the plain response, with what only the report can add."""

from collections.abc import Sequence

from ....domain.run.records import ReconciliationRecord
from ....domain.text import has_text
from ...agents import ClosedScenario, Draft, Incident
from ...fallback import find_runbook, write_plain_response
from .author import PlaybookAuthor

_NO_PLAYBOOK = (
    "No playbook fits this report, so nothing was measured. Name the instance and the symptom, or add a playbook."
)


class PlaybookResponder(PlaybookAuthor):
    role = "response"

    def __init__(self, incident: Incident) -> None:
        self._runbook = find_runbook(incident.alert)
        self._was_reported = bool(incident.alert or has_text(incident.ticket) or has_text(incident.context))

    async def respond(
        self, reconciliation: ReconciliationRecord, scenarios: Sequence[ClosedScenario], related: Sequence[str]
    ) -> Draft:
        response = write_plain_response(reconciliation, scenarios, related, quote=True)
        if not scenarios and self._was_reported:
            response["internalNote"] = _NO_PLAYBOOK
        elif not scenarios:
            response["customerReply"] = "No alert was firing, so there was nothing to diagnose."
        if self._runbook:
            response["internalNote"] = f"{response['internalNote'] or ''}\nRunbook: {self._runbook}".strip()
        return self.draft(response)
