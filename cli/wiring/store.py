"""Opening the store that a command works on."""

from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...domain.errors import UserError
from ...ledger.integrity.keys import Keyring
from ...ledger.integrity.seals import Sealer
from ...ledger.ledger import Ledger
from ..inputs import read_policy
from ..render.terminal import say
from .settings import Settings, load_settings


def sealer_of(settings: Settings, ledger: Ledger) -> Sealer:
    return Sealer(ledger, Keyring(settings.home, ledger.origin, ledger.database.location, settings.signing_key))


@contextmanager
def open_ledger(
    db: str | None, policy: str | None = None, settings: Settings | None = None, must_exist: bool = False
) -> Generator[Ledger]:
    """The ledger. Whatever the command writes to it is sealed when the command ends.

    `must_exist` is for checks, which would pass on the empty store that a mistyped path creates.
    """
    settings = settings or load_settings()
    settings.folder()
    rules = read_policy(policy or settings.policy)
    with Ledger(settings.store(db), rules, settings.queue_bytes, create=not must_exist) as ledger:
        sealer, elsewhere = sealer_of(settings, ledger), None
        with suppress(UserError, OSError):  # reading needs no memory of seals
            elsewhere = sealer.keyring.sealed_elsewhere()
        try:
            yield ledger
        finally:
            if ledger.writer.written:
                _seal(sealer, elsewhere and elsewhere[0])


def _seal(sealer: Sealer, sealed_before_at: str | None) -> None:
    try:
        sealer.seal()
        if sealed_before_at:
            fork = "If that is another copy, the two histories part here: keep only one."
            say(f"This store was last sealed at {sealed_before_at}. {fork}", style="yellow", stderr=True)
    except (UserError, OSError) as error:
        say(f"Recorded, but not sealed. {error}", style="yellow", stderr=True)
