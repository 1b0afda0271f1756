"""The latest seal, its witnesses, the last verification, and a run's bundle."""

import threading

import structlog
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from ....domain.errors import Unavailable, UserError
from ....ledger.integrity.bundles import bundle
from ....ledger.integrity.seals import Sealer, read_latest_seal
from ....ledger.integrity.witnesses import list_witness_views
from ....proofs.notes import encoded
from ...services import Wired
from ...transport.problems import status_of
from ..links import url
from ..opened_run import OpenedRun
from ..rendering import download_headers, page, redirect
from ..routing import page_router
from ..visitors import Posted, Visiting

_QUICK_SECONDS = 1.0


class _Verifier:
    """Verifies the store in the background, one verification at a time."""

    def __init__(self) -> None:
        self._busy = threading.Lock()
        self.checked = 0
        self.error: str | None = None

    @property
    def running(self) -> bool:
        return self._busy.locked()

    def start(self, sealer: Sealer) -> None:
        """Waits a moment, so that a small store shows its result at once."""
        if self._busy.acquire(blocking=False):
            self.checked, self.error = 0, None
            thread = threading.Thread(target=self._verify, args=[sealer], name="verify", daemon=True)
            thread.start()
            thread.join(_QUICK_SECONDS)

    def _verify(self, sealer: Sealer) -> None:
        try:
            sealer.verify(progress=self._advance)
        except UserError as error:
            self.error = str(error)
        except Exception:
            structlog.get_logger().exception("verification_failed")
            self.error = "The server failed. Its log says where."
        finally:
            self._busy.release()

    def _advance(self, events: int) -> None:
        self.checked = events


def _show(request: Request, services: Wired, verifier: _Verifier, status: int = 200, **more: object) -> Response:
    running, key, no_key = verifier.running, None, None  # read first: a result that is newer does no harm
    seal = read_latest_seal(services.ledger.database)
    try:
        key = str(services.sealer.verifier()) if seal else None
    except UserError as error:
        no_key = str(error)
    return page(
        request,
        "integrity",
        status,
        seal=seal,
        root=seal and encoded(seal.root),
        size=services.ledger.size(),
        key=key,
        no_key=no_key,
        last=services.sealer.keyring.last_verification(),
        witnesses=list_witness_views(services.ledger.database),
        verifier=verifier,
        running=running,
        **more,
    )


def router() -> APIRouter:
    routes, verifier = page_router(), _Verifier()

    @routes.get("/integrity")
    def show_integrity(request: Request, _: Visiting, services: Wired) -> Response:
        return _show(request, services, verifier)

    @routes.post("/integrity/verify")
    def verify_now(_: Posted, services: Wired) -> Response:
        verifier.start(services.sealer)
        return redirect(url("/integrity"))

    @routes.post("/integrity/bundle")
    def download_bundle(request: Request, visitor: Visiting, form: Posted, services: Wired) -> Response:
        run = form.get("run", "")
        try:
            opened = OpenedRun(services, run)
        except Unavailable:
            raise
        except UserError as error:
            asked = {"typed": {"run": run}, "problems": {"run": str(error)}}
            return _show(request, services, verifier, status_of(error), form=asked)
        lines = bundle(services.ledger, services.sealer, opened.key, visitor.token.key)
        headers = download_headers(opened.id, ".bundle.jsonl")
        return StreamingResponse(lines, headers=headers, media_type="application/jsonl")

    return routes
