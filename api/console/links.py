"""The addresses of the console's pages. An id may hold any text."""

from urllib.parse import quote, urlencode

from ...domain.recorded import run_key, stream_key
from ...domain.values import is_run_key

_LONGEST = 200


def url(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None}, safe=":")
    return f"{path}?{query}" if query else path


def _fits(name: str) -> bool:
    """Browsers resolve a segment of dots, however it is encoded."""
    return len(name) <= _LONGEST and name not in (".", "..")


def run_url(run: str, key: str | None = None) -> str:
    """The key stands in for an id that no address can hold, or that would be read as another run's key."""
    if is_run_key(run):
        return f"/runs/{key or run}"
    return f"/runs/{quote(run, safe='') if _fits(run) else run_key(run)}"


def scenario_name(key: str, scenario: str) -> str:
    """What an address calls a scenario of the run with this key."""
    return scenario if _fits(scenario) else stream_key(key, scenario).partition("/")[2]


def ticket_url(ticket: str) -> str:
    # Tickets are compared without surrounding space, so a space keeps a browser from resolving one of dots.
    return "/tickets/" + quote(ticket[:300] + ("" if ticket.strip(".") else " "), safe="")
