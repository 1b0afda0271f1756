"""The four playbook agents behind the one interface."""

from collections.abc import Sequence

from ...domain.contract.policy import Policy
from ...domain.run.records import RouteRecord
from ..agents import Incident
from .roles.diagnostic import PlaybookDiagnostic
from .roles.evidence import PlaybookEvidence
from .roles.responder import PlaybookResponder
from .roles.router import PlaybookRouter
from .route_notes import RouteNotes
from .spec import Playbook
from .study import Study


class PlaybookAgents:
    def __init__(self, playbooks: Sequence[Playbook], policy: Policy) -> None:
        self._playbooks = {playbook.name: playbook for playbook in playbooks}
        self._policy = policy

    def router(self) -> PlaybookRouter:
        return PlaybookRouter(list(self._playbooks.values()))

    def diagnostic(self, incident: Incident, route: RouteRecord) -> PlaybookDiagnostic:
        return PlaybookDiagnostic(self._find_playbook(route), incident, route, self._policy)

    def evidence(self, route: RouteRecord, operations: frozenset[str]) -> PlaybookEvidence:
        return PlaybookEvidence(Study(self._find_playbook(route), route, operations))

    def responder(self, incident: Incident) -> PlaybookResponder:
        return PlaybookResponder(incident)

    def _find_playbook(self, route: RouteRecord) -> Playbook:
        return self._playbooks[RouteNotes.model_validate(route.get("meta")).playbook]
