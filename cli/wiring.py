"""Opening the store that a command works on."""

from collections.abc import Generator
from contextlib import contextmanager

from ..domain.errors import UserError
from ..ledger.keys import Keyring
from ..ledger.ledger import Ledger
from ..ledger.seals import Sealer
from .inputs import read_policy
from .output import say
from .settings import Settings, load_settings


def sealer_of(settings: Settings, ledger: Ledger) -> Sealer:
    return Sealer(ledger, Keyring(settings.home, ledger.origin, ledger.database.location, settings.signing_key))


@contextmanager
def opened(
    db: str | None, policy: str | None = None, settings: Settings | None = None, must_exist: bool = False
) -> Generator[Ledger]:
    """The ledger. Whatever the command writes to it is sealed when the command ends.

    `must_exist` is for checks, which would pass on the empty store that a mistyped path creates.
    """
    settings = settings or load_settings()
    settings.folder()
    rules = read_policy(policy or settings.policy)
    with Ledger(settings.store(db), rules, settings.queue_bytes, create=not must_exist) as ledger:
        try:
            yield ledger
        finally:
            if ledger.writer.written:
                _seal(sealer_of(settings, ledger))


def _seal(sealer: Sealer) -> None:
    try:
        sealer.seal()
    except (UserError, OSError) as error:
        say(f"Recorded, but not sealed. {error}", style="yellow", stderr=True)
