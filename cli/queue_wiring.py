"""Wires the queue of diagnoses, its routes and the sweeper into the server."""

import os

from ..api.diagnoses import Intake, diagnosis_routes
from ..domain.toml import validated
from ..domain.values import Json
from ..runner.journal import RUNNER
from ..runner.request import DiagnosisRequest
from ..workers.diagnoses import QueueSettings, QueueWorker
from ..workers.sweeper import Sweeper, SweeperSettings
from .diagnosing import check_ticket, with_ticket_text
from .runner_wiring import LedgerRecorder, configured
from .serving import Extension, Serving


def extension(serving: Serving) -> Extension:
    settings = serving.settings
    ledger, equipment = serving.services.ledger, configured(settings)
    queue = validated(QueueSettings, settings.table("queue"), f"{settings.config_file} [queue]")
    sweeping = validated(SweeperSettings, settings.table("sweeper"), f"{settings.config_file} [sweeper]")
    sweeper = Sweeper(ledger, sweeping, {RUNNER["name"]: equipment.limits.deadline_seconds})
    if not equipment.providers:  # what is queued waits for a replica that has one
        return Extension([diagnosis_routes(Intake(ledger, None))], [sweeper])

    def check(fields: Json) -> None:
        request = DiagnosisRequest(**fields)
        check_ticket(settings, request)
        equipment.runner(LedgerRecorder(ledger), ledger.policy).check(request)

    def diagnose(fields: Json) -> Json:
        request = DiagnosisRequest(**{"build": os.environ.get("CAUSELOG_BUILD") or None, **fields})
        return equipment.diagnose(ledger, with_ticket_text(settings, ledger, request))

    return Extension([diagnosis_routes(Intake(ledger, check))], [sweeper, QueueWorker(ledger, diagnose, queue)])
