"""The witnesses and destinations of causelog.toml. The demo's store gets none, by whatever command it is opened."""

from ...domain.errors import UserError
from ...domain.values import Json
from ...ledger.ledger import Ledger
from ...providers.destinations.slack import Slack
from ...providers.destinations.webhook import Webhook
from ...providers.kinds import build_each
from ...providers.options import Setup
from ...providers.witnesses.rfc3161 import TimeAuthority
from ...providers.witnesses.tlog import TlogWitness
from ...store.tables.leases import list_following
from ...store.tables.stamps import keeps_stamps
from ...workers.destinations.slack import SlackSender
from ...workers.destinations.webhook import WebhookSender
from ...workers.destinations.worker import LEASE_PREFIX, DestinationWorker, Sender
from ...workers.follower import FollowerOff
from ...workers.host import Worker
from ...workers.witnessing import WitnessWorker
from ..demo.store import is_demo_store
from .settings import Settings


def build_witnesses(settings: Settings, ledger: Ledger) -> list[WitnessWorker]:
    kinds = {"rfc3161": TimeAuthority, "tlog": TlogWitness}
    witnesses = build_each("witnesses", _read_tables(settings, ledger, "witnesses"), kinds, settings.config_folder)
    with ledger.database.snapshot() as connection:
        if witnesses and not keeps_stamps(connection):
            raise UserError("This store is of an earlier version, which keeps no stamps. Run `causelog migrate`.")
    return [WitnessWorker(ledger, name, witness) for name, witness in witnesses.items()]


def build_destinations(settings: Settings, ledger: Ledger) -> list[Worker]:
    """Builds a worker for each destination, and a stand-in for each that has been removed since the last start."""

    def build_webhook(setup: Setup) -> Sender:
        return WebhookSender(Webhook(setup), settings.public_url)

    def build_slack(setup: Setup) -> Sender:
        slack = Slack(setup)
        if not settings.public_url:
            raise UserError(
                f"{setup.where}: each message links to its run. "
                "Set CAUSELOG_PUBLIC_URL to the address at which people reach this server."
            )
        return SlackSender(slack, settings.public_url)

    kinds = {"webhook": build_webhook, "slack": build_slack}
    senders = build_each("destinations", _read_tables(settings, ledger, "destinations"), kinds, settings.config_folder)
    workers = [DestinationWorker(ledger, name, sender) for name, sender in senders.items()]
    were_on = {name for name in list_following(ledger.database) if name.startswith(LEASE_PREFIX)}
    removed = were_on - {worker.name for worker in workers}
    return [*workers, *map(FollowerOff, sorted(removed))]


def _read_tables(settings: Settings, ledger: Ledger, section: str) -> Json:
    return {} if is_demo_store(settings.home, ledger.database.location) else settings.table(section)
