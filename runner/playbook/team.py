"""The four playbook agents behind the one interface."""

from collections.abc import Sequence

from ...domain.contract.policy import Policy
from ...domain.text import has_text
from ...domain.values import Json
from ..agents import Draft, Incident
from ..fallback import plain_response
from .roles.author import PlaybookAuthor
from .roles.diagnostic import PlaybookDiagnostic
from .roles.evidence import PlaybookEvidence
from .roles.router import PlaybookRouter
from .spec import Playbook
from .study import Study


class PlaybookResponder(PlaybookAuthor):
    role = "response"

    def __init__(self, incident: Incident) -> None:
        self._reported = bool(incident.alert or has_text(incident.ticket) or has_text(incident.context))

    async def respond(self, reconciliation: Json, scenarios: Sequence[Json], related: Sequence[str]) -> Draft:
        response = plain_response(reconciliation, scenarios, related, quote=True)
        if not scenarios and self._reported:
            response["internalNote"] = (
                "No playbook fits this report. Name the instance and the symptom, or add a playbook."
            )
        elif not scenarios:
            response["customerReply"] = "No alert was firing, so there was nothing to diagnose."
        return self.draft(response)


class PlaybookAgents:
    def __init__(self, playbooks: Sequence[Playbook], policy: Policy) -> None:
        self._playbooks = {playbook.name: playbook for playbook in playbooks}
        self._policy = policy

    def router(self) -> PlaybookRouter:
        return PlaybookRouter(list(self._playbooks.values()))

    def diagnostic(self, incident: Incident, route: Json) -> PlaybookDiagnostic:
        return PlaybookDiagnostic(self._playbooks[route["meta"]["playbook"]], incident, route, self._policy)

    def evidence(self, route: Json, operations: frozenset[str]) -> PlaybookEvidence:
        return PlaybookEvidence(Study(self._playbooks[route["meta"]["playbook"]], route, operations))

    def responder(self, incident: Incident) -> PlaybookResponder:
        return PlaybookResponder(incident)
