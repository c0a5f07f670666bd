import inspect
import os

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from pools.api.base import KeyedView
from tests.pools.api.caller import Caller

# For each operation and each of valid and invalid input. Raise it for a deeper search.
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "12"))
FEW_EXAMPLES = 4
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.mark.once
def test_the_schema_is_valid_with_no_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")


@pytest.mark.once
def test_every_write_and_nothing_else_takes_an_idempotency_key():
    for methods in SchemaGenerator().get_schema(public=True)["paths"].values():
        for method, operation in methods.items():
            names = [parameter["name"] for parameter in operation["parameters"]]
            assert ("Idempotency-Key" in names) == (method != "get")
            assert operation["security"] == [{"key": []}]


@pytest.mark.parametrize(
    "examples",
    [
        # PostgreSQL is the one that refuses a NUL, or a text or number that is too large.
        pytest.param(FEW_EXAMPLES, marks=pytest.mark.postgresql, id="few"),
        pytest.param(EXAMPLES, marks=pytest.mark.long, id="many"),
    ],
)
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(
    transactional_db, request, examples
):
    request.getfixturevalue("settings").API_RATE = 10**6
    api = Caller("fuzzer")
    api.create("seats", capacity=2, waitlist=True, offer_seconds=60)
    api.create("keys", codes=["A", "B", "C"])
    claim_ids = [api.claim("ann", slug).json()["id"] for slug in ("seats", "keys")]
    schema = schemathesis.openapi.from_wsgi("/api/schema/", WSGIHandler())
    statuses = []

    for result in schema.get_all_operations():
        operation = result.ok()
        for mode in GenerationMode:

            @seed(1)
            @settings(
                max_examples=examples,
                deadline=None,
                database=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(generation_mode=mode))
            def fuzz(case):
                # A random slug or id names nothing, and a 404 would be all that is tested.
                turn = len(statuses) % 5
                if turn < 4 and case.path_parameters:
                    real = {"slug": ("seats", "keys")[turn % 2], "id": claim_ids[turn % 2]}
                    real["holder"] = "tg:7"
                    case.path_parameters = {name: real[name] for name in case.path_parameters}
                response = case.call(headers={"Authorization": f"Bearer {api.secret}"})
                statuses.append(response.status_code)
                case.validate_response(response, checks=CHECKS)

            fuzz()

    assert {200, 201, 400, 404} <= set(statuses)


@pytest.mark.once
@pytest.mark.long
def test_the_browsable_page_calls_the_api_with_nothing_from_elsewhere(live_server, page):
    api = Caller("shop")
    api.create("seats", title="Front row")
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    page.goto(f"{live_server.url}/api/docs/")
    page.get_by_role("button", name="Authorize").click()
    page.get_by_label("auth-bearer-value").fill(api.secret)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux").get_by_role("button", name="Close").last.click()
    page.get_by_text("List pools").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    page.locator(".live-responses-table").get_by_text("Front row").wait_for()
    assert all(url.startswith(live_server.url) for url in requested)


@pytest.mark.once
def test_no_operation_is_described_by_a_base_class_or_as_needing_no_key():
    inherited = {inspect.getdoc(view) for view in KeyedView.__mro__} - {None}
    for methods in SchemaGenerator().get_schema(public=True)["paths"].values():
        for operation in methods.values():
            description = operation.get("description", "")
            assert description not in inherited
            assert "no key" not in description
