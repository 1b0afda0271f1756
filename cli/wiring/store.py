"""Opening the store that a command works on."""

from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...domain.errors import NotFound, UserError
from ...ledger.integrity.keys import Keyring
from ...ledger.integrity.seals import Sealer
from ...ledger.ledger import Ledger
from ..inputs import read_policy
from ..render.terminal import say
from .settings import Settings, load_settings

_FIRST_STEPS = "If you are new here, record a run: `causelog example diagnosis.jsonl | causelog import -`."
_TO_CREATE = "To begin a new store there, run `causelog migrate`."


def make_sealer(settings: Settings, ledger: Ledger) -> Sealer:
    return Sealer(ledger, Keyring(settings.home, ledger.origin, ledger.database.location, settings.signing_key))


@contextmanager
def open_ledger(
    db: str | None,
    policy: str | None = None,
    settings: Settings | None = None,
    must_exist: bool = False,
    create: bool = False,
) -> Generator[Ledger]:
    """Opens the ledger. Whatever the command writes to it is sealed when the command ends.

    A store that the user names may be mistyped, so only a command that can begin a store says `create`.
    The default store is made on first use, except for checks, which say `must_exist`: they would pass on an empty one.
    """
    settings = settings or load_settings()
    settings.folder()
    rules = read_policy(policy or settings.policy)
    is_default = not (db or settings.db)
    may_create = create or (is_default and not must_exist)
    try:
        ledger = Ledger(settings.store(db), rules, settings.queue_bytes, create=may_create)
    except NotFound as error:
        raise NotFound(f"{error} {_FIRST_STEPS if is_default else _TO_CREATE}") from None
    with ledger:
        sealer, elsewhere = make_sealer(settings, ledger), None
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
