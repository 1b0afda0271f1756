"""What the playbook agents have in common."""

from collections.abc import Sequence

from ....domain.contract.verdict import Violation
from ....domain.values import Json
from ...agents import AgentError, Draft


class PlaybookAuthor:
    role: str

    def draft(self, body: Json) -> Draft:
        return Draft(body, {"name": f"playbook-{self.role}"})

    async def repair(self, draft: Draft, violations: Sequence[Violation]) -> Draft:
        """The same evidence would give the same draft, and bending it until it passes is no repair."""
        raise AgentError(f"The playbook's step was rejected. {violations[0].code}: {violations[0].message}")
