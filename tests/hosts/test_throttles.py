import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.core.cache import caches
from django.utils import timezone

from config.web import throttling
from pools.api import keys
from pools.lifecycle import create_pool
from pools.models import ApiKey
from tests.hosts.rig import adopt

pytestmark = pytest.mark.django_db

RATE = 3
PAGE = "/draws/prizes/"


@pytest.fixture(autouse=True)
def clock(settings, monkeypatch):
    monkeypatch.setattr(throttling, "time", SimpleNamespace(monotonic=time.time))
    create_pool("prizes", "command", is_draw=True, closes_at=timezone.now() + timedelta(days=1))
    settings.PUBLIC_RATE = RATE
    caches["throttle"].clear()
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller
    caches["throttle"].clear()


def refused(client, path, times=1, **options):
    return [client.get(path, **options).status_code == 429 for _ in range(times)]


@pytest.mark.parametrize(
    "path", [PAGE, f"{PAGE}proof.json", "/draws/none/", "/metrics", "/api/docs/", "/admin/login/"]
)
def test_an_address_past_its_rate_costs_no_query(client, path, django_assert_num_queries, caplog):
    assert refused(client, path, RATE) == [False] * RATE
    caplog.clear()
    with django_assert_num_queries(0):
        refusal = client.get(path)
    assert (refusal.status_code, refusal["Retry-After"]) == (429, "20")
    assert "no-store" in refusal["Cache-Control"] and not caplog.records
    assert refused(client, path, REMOTE_ADDR="192.0.2.7") == [False]


def test_room_returns_at_an_even_pace_however_often_it_is_asked_for(client, clock):
    refused(client, PAGE, 10)
    clock.shift(19)
    assert refused(client, PAGE) == [True]
    clock.shift(1)
    assert refused(client, PAGE, 2) == [False, True]
    clock.shift(3600)
    assert refused(client, PAGE, RATE + 1) == [False] * RATE + [True]


def test_a_crowd_shuts_out_no_operator_scraper_or_shop(client, admin_client):
    assert refused(client, PAGE, RATE + 1)[-1]
    key = {"Authorization": f"Bearer {keys.issue(ApiKey(name='shop'))}"}
    for path in ("/metrics", "/admin/login/"):
        assert client.get(path, headers=key).status_code == 200
    for path in ("/healthz", "/api/v1/pools/", "/admin/auth/user/", "/telegram/webhook/"):
        assert not any(refused(admin_client, path, RATE + 1, headers=key))


def test_a_client_gets_no_fresh_count_by_naming_another_address(client, settings):
    adopt(settings, ["IPWARE"], DIBS_PROXIES="1")

    def as_from(address):
        return refused(client, PAGE, headers={"X-Forwarded-For": address})[0]

    assert [as_from(f"192.0.2.{n}, 2001:db8::{n}") for n in range(1, 5)] == [0, 0, 0, 1]
    assert not as_from("2001:db8:0:1::1")


def test_the_refusal_is_in_the_readers_language(client):
    refused(client, PAGE, RATE)
    assert "Anfragen" in client.get(PAGE, headers={"Accept-Language": "de"}).text
