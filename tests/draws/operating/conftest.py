"""Giveaways as the operator and the public see them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from pools import claiming, operating
from pools.audit import audit
from pools.draws import results, running, sealing
from pools.draws.models import Draw
from pools.lifecycle import create_pool, find_pool
from pools.models import Holder
from tests.config.accounts import logged_in
from tests.pools.api.caller import Caller

FIRST_ID = 7_700_000


class Giveaways:
    def __init__(self, dibs, clock):
        self.dibs, self.clock = dibs, clock

    @property
    def pool(self):
        return find_pool("prize")

    def make(self, entrants=5, **fields):
        usual = {"title": "Big prize", "capacity": 2, "closes_at": timezone.now() + timedelta(1)}
        pool = create_pool("prize", "command", is_draw=True, **usual | fields)
        for ticket in range(1, entrants + 1):
            self.dibs.telegram.person(FIRST_ID + ticket, started=True)
            holder = Holder.objects.create(key=f"tg:{FIRST_ID + ticket}", name=f"Entrant{ticket}x")
            claiming.claim_slot(pool, holder.key, "holder")
        return self.pool

    def entry(self, ticket):
        return self.pool.claims.get(ticket=ticket)

    def release(self, ticket):
        operating.release(self.entry(ticket), "command")

    def seal(self):
        draw = sealing.close_now(self.pool, "command")
        running.step(draw.pk)
        return Draw.objects.get(stage="sealed")

    def draw(self):
        """Returns the winning tickets."""
        draw = sealing.close_now(self.pool, "command")
        running.step(draw.pk)
        self.clock.move_to(timezone.now() + timedelta(minutes=2))
        while running.step(draw.pk):
            pass
        return [claim.ticket for claim in results.winners(self.pool)]


@pytest.fixture
def giveaways(dibs, telegram, settings, time_machine):
    settings.BEACON_RELAYS = {telegram.beacon_url: ""}
    settings.DIBS_BEACON_KEY = telegram.beacon.key
    yield Giveaways(dibs, time_machine)
    assert not list(audit())


@pytest.fixture
def ann(db):
    return logged_in("ann", "Operator")


@pytest.fixture
def api(db):
    return Caller("shop")
