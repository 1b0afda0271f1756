"""What can go wrong with a call to Jira."""

from ...domain.errors import UserError


class JiraError(UserError):
    """`reason` is in our words alone and may be recorded. The message adds Jira's, which may repeat what we sent."""

    def __init__(self, code: str, reason: str, *, status: int | None = None, said: str = "") -> None:
        super().__init__(f"{reason} Jira said: {said}" if said else reason)
        self.code = code
        self.reason = reason
        self.status = status


class Delayed(JiraError):
    """A later try may succeed. If `uncertain`, Jira may have carried the request out."""

    def __init__(
        self, code: str, reason: str, *, uncertain: bool, wait: float = 0, site_wide: bool = False, said: str = ""
    ) -> None:
        super().__init__(code, reason, said=said)
        self.uncertain = uncertain
        self.wait = wait
        self.site_wide = site_wide
