"""The console's replies: a page from a template, a redirect, or a download."""

import re
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChainableUndefined, Environment, FileSystemLoader

from ...domain.text import clip, counted
from . import links, marking, text

_FOLDER = Path(__file__).parent
ASSETS = {path.name: path.read_bytes() for path in sorted((_FOLDER / "static").iterdir())}
_ASSETS_VERSION = sha256(b"".join(ASSETS.values())).hexdigest()[:12]
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # an erased run must not live on in a cache
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_LONGEST_FILE_NAME = 80


def _show_value(value: Any) -> Any:
    if value is None:
        return ""
    return text.visible(value) if type(value) is str else value


def asset_url(name: str) -> str:
    """Make a static file's address. The version is a folder, so that the scripts' imports have it too."""
    return links.url(f"/static/{_ASSETS_VERSION}/{name}")


_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER / "templates"),
    autoescape=True,
    finalize=_show_value,
    undefined=ChainableUndefined,  # most of a step's fields are optional
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_FILTERS = (clip, counted, *text.FILTERS)
_TEMPLATES.filters.update({function.__name__: function for function in _FILTERS})
_FUNCTIONS = (links.url, links.run_path, links.ticket_path, asset_url, marking.mark_text, marking.mark_markdown)
_GLOBALS: dict[str, Any] = {function.__name__: function for function in _FUNCTIONS}
_TEMPLATES.globals.update(_GLOBALS)


def page(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    html = _TEMPLATES.get_template(f"{template}.html").render(
        visitor=getattr(request.state, "visitor", None),
        demo_store=request.app.state.services.demo_store,
        has_oidc=request.app.state.services.oidc is not None,
        same_page=partial(links.same_page, request),
        **context,
    )
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return HTMLResponse(html, status, {**HEADERS, **challenge})


def redirect(address: str) -> Response:
    """Send the browser to an address that `url` made."""
    return RedirectResponse(address, 303, HEADERS)


def download_headers(subject: str, ending: str) -> dict[str, str]:
    """Name a download after its subject. That is a sender's text, so only plain characters of it are kept."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", subject)[:_LONGEST_FILE_NAME].strip("-")
    if name != subject:  # two subjects must not come to share a name
        digest = sha256(subject.encode("utf-8", "replace")).hexdigest()[:8]
        name = f"{name}-{digest}".lstrip("-")
    return {**HEADERS, "Content-Disposition": f'attachment; filename="{name}{ending}"'}
