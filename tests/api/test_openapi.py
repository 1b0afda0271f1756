"""The OpenAPI document is complete, and schemathesis finds no request that the server fails on or misdescribes."""

import json
import re

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from support import steps
from support.audited import fill

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = 12
# Generated ids name nothing, and would leave every route at its 404.
REAL = {"run": "right", "other": "stuck", "scenario": "s1", "ticket": "OPS-1"}
ENDS_A_RUN = "/v1/runs/{run}/erase"


def operations(document):
    return [operation for methods in document["paths"].values() for operation in methods.values()]


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_every_operation_is_named_explained_and_has_its_replies(api):
    document = api("auditor").get("/openapi.json").json()
    schemathesis.openapi.from_dict(document).validate()
    assert set(re.findall(r'"\$ref": "([^"]+)"', json.dumps(document))) <= {
        f"#/components/schemas/{name}" for name in document["components"]["schemas"]
    }
    names = [operation["operationId"] for operation in operations(document)]
    assert len(set(names)) == len(names)
    for operation in operations(document):
        success = [reply for status, reply in operation["responses"].items() if status.startswith("2")]
        assert operation["description"] and success, operation["operationId"]
        assert all(kind["schema"] for reply in success for kind in reply["content"].values()), operation["operationId"]
        assert "x-roles" not in operation or {"401", "403"} <= set(operation["responses"])


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_the_document_takes_good_steps_and_refuses_a_bad_one(app):
    validator = Draft202012Validator({**app.openapi(), "$ref": "#/components/schemas/Step"})
    assert all(validator.is_valid(step) for step in steps.diagnosis())
    assert not validator.is_valid(steps.route(colour="red"))


def test_schemathesis_finds_no_server_error(app, api, services):
    fill(services.ledger)
    services.sealer.seal()
    admin, agent = api("admin"), api("diagnostic", run="right", scenario="s1")
    found = [result.ok() for result in schemathesis.openapi.from_dict(app.openapi()).get_all_operations()]
    succeeded = set()
    for operation in sorted(found, key=lambda operation: operation.path == ENDS_A_RUN):
        if 200 in fuzz(operation, agent if operation.path == "/v1/scope" else admin):
            succeeded.add(operation.label)
    assert {operation.label for operation in found if operation.method == "get"} - succeeded <= {"GET /v1/fixes/{id}"}
    assert not services.sealer.verify().faults


def fuzz(operation, client):
    """The statuses that came back, for valid requests and invalid ones."""
    statuses = set()

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.booleans())
    def probe(case, keep_ids):
        if not keep_ids:
            case.path_parameters = {name: REAL.get(name, made) for name, made in case.path_parameters.items()}
        reply = case.call(app=client.app, headers={"Authorization": client.headers["authorization"]})
        case.validate_response(reply, checks=CHECKS)
        statuses.add(reply.status_code)

    probe()
    return statuses
