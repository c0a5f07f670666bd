from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from pools.audit import audit
from pools.door.staff import change_doorkeepers
from pools.locks import lock_holders
from tests.config.accounts import logged_in
from tests.pools.rig import ACTOR, ask, make_pool


def make_event(slug="meetup", capacity=10, **fields):
    starts_at = timezone.now() + timedelta(days=30)
    return make_pool(capacity, slug, **{"title": "Spring meetup", "starts_at": starts_at, **fields})


def guest(pool, number, name="", username=""):
    lock_holders({f"tg:{number}": (name or f"Guest {number}", username)})
    return ask(pool, number).claim


def doorkeeper(name, *pools):
    client = logged_in(name, "Door")
    for pool in pools:
        change_doorkeepers(pool, ACTOR, add=[User.objects.get(username=name)])
    return client


@pytest.fixture
def event(db):
    yield make_event()
    assert audit() == []
