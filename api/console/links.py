"""The addresses of the console's pages. An id may hold any text."""

from urllib.parse import quote, urlencode

from ...domain.recorded import run_address, stream_key

_LONGEST = 200


def url(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None}, safe=":")
    return f"{path}?{query}" if query else path


def _fits(name: str) -> bool:
    """Browsers resolve a segment of dots, however it is encoded."""
    return len(name) <= _LONGEST and name not in (".", "..")


def run_url(run: str) -> str:
    return f"/runs/{run_address(run)}"


def scenario_name(key: str, scenario: str) -> str:
    """What an address calls a scenario of the run with this key."""
    return scenario if _fits(scenario) else stream_key(key, scenario).partition("/")[2]


def ticket_url(ticket: str) -> str:
    # Tickets are compared without surrounding space, so a space keeps a browser from resolving one of dots.
    return "/tickets/" + quote(ticket[:300] + ("" if ticket.strip(".") else " "), safe="")
