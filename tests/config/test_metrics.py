import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.outbox import pacing
from pools.api import keys
from pools.lifecycle import create_pool
from pools.models import ApiKey
from pools.operating import grant
from pools.webhooks.models import Endpoint

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("healthy")]


def bearer():
    return {"Authorization": f"Bearer {keys.issue(ApiKey(name='prometheus'))}"}


def test_figures_and_warnings_are_served(client):
    grant(create_pool("seats", "command", capacity=3), "shop:1", "command")
    pacing.pause_sending("admin:ann")
    endpoint = Endpoint.objects.create(url="https://localhost/")
    families = text_string_to_metric_families(client.get("/metrics", headers=bearer()).text)
    values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert values["dibs_pool_remaining", "seats"] == 2
    assert values["dibs_endpoint_waiting", str(endpoint.pk)] == 2
    assert values["dibs_messages", "unknown"] == 0
    assert values["dibs_warning", "sending_paused"] == values["dibs_warnings",] == 1
    assert values["dibs_queue_finish_seconds",] == float("inf")


def test_a_live_key_is_needed(client, admin_client):
    revoked = bearer()
    keys.revoke(ApiKey.objects.get())
    assert client.get("/metrics", headers=revoked).status_code == 401
    assert admin_client.get("/metrics").status_code == 401


def test_the_keys_rate_applies(client, settings):
    settings.API_RATE = 1
    headers = bearer()
    assert [client.get("/metrics", headers=headers).status_code for _ in "12"] == [200, 429]
