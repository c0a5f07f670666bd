"""A client that openapi-python-client makes from the OpenAPI document."""

import subprocess
import sys
from importlib import import_module

import httpx
import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.test import Client

from pools.access.rules import limit
from tests.pools.api.caller import Caller
from tests.support.servers import require


@pytest.fixture
def generated(tmp_path, monkeypatch):
    """Imports a module of the client. The generator is a program, since it needs an older httpx."""
    program = require("openapi-python-client", "pipx install openapi-python-client")
    (tmp_path / "schema.json").write_bytes(Client().get("/api/schema/").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = ["--path=schema.json", "--config=config.json", "--output-path=dibs_client"]
    command = [program, "generate", *options, "--meta=none", "--fail-on-warning"]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert made.returncode == 0, made.stdout + made.stderr
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda name="": import_module(f"dibs_client{name}")
    for name in [name for name in sys.modules if name.startswith("dibs_client")]:
        del sys.modules[name]


@pytest.mark.long
@pytest.mark.once
def test_it_reserves_confirms_and_follows_the_feed(transactional_db, generated):
    api, models = Caller("shop"), generated(".models")
    api.create(capacity=1), api.create("other", capacity=1)
    limit(api.key, ["seats"])
    transport = {"transport": httpx.WSGITransport(WSGIHandler())}
    client = generated().AuthenticatedClient("http://localhost", api.secret, httpx_args=transport)
    claim, confirm = (generated(f".api.claims.{name}").sync for name in ("claim", "confirm"))

    def reserve(holder):
        asked = {"holder": holder, "hold_seconds": 600, "metadata": {"order": 17}}
        return claim("seats", client=client, body=models.AskedClaimRequest.from_dict(asked))

    hold = reserve("customer-1")
    assert (hold.state, reserve("customer-2").error.code) == ("held", "sold_out")
    for _ in range(2):
        body = models.ConfirmationRequest(reference="order-17")
        assert confirm(hold.id, client=client, body=body).state == "granted"

    events, cursor, has_more = [], 0, True
    while has_more:
        page = generated(".api.events.read_feed").sync(client=client, cursor=cursor, limit=2)
        events, cursor, has_more = events + page.results, page.cursor, page.has_more
    theirs = [event.to_dict() for event in events if event.claim == hold.id]
    assert [event["kind"] for event in theirs][:2] == ["held", "granted"]
    assert theirs[0]["metadata"] == {"order": 17}
    assert {event.pool for event in events} == {"seats"}
