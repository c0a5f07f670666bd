"""Random histories in a family of lineups, with approvals and every way to pay, and with
the ledger replayed after each.
"""

import random
from collections import Counter
from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError

from pools import operating
from pools.approvals.deciding import allow_again, approve, decline
from pools.audit import audit
from pools.deadlines import lapse_overdue
from pools.errors import Refused
from pools.lifecycle import change_pool, find_pool
from pools.lineups.changing import switch
from pools.models import Claim, Payment
from pools.receipts.confirming import confirm
from tests.lineups.rig import ACTOR, cancel, claim, has, lineup_of, replay
from tests.pools.rig import pay

PEOPLE = range(6)
TICKETS, WORKSHOPS, DINNERS = "abc", "xyz", "pq"


class History:
    """Each public method is a step, which a person or an operator takes on some option."""

    def __init__(self, seed, clock):
        self.dice, self.clock = random.Random(seed), clock
        each = {"capacity": 2, "waitlist": True, "max_party": 2}
        self.tickets = lineup_of("tickets", TICKETS, each, capacity=5)
        priced = {"waitlist": True, "price_stars": 5, "offer_seconds": 300}
        self.workshops = lineup_of("workshops", WORKSHOPS, priced, needs=self.tickets, limit=2)
        curated = {
            "needs_approval": True,
            "price": "9 EUR",
            "pay_note": "Cash",
            "hold_seconds": 600,
        }
        self.dinners = lineup_of("dinners", DINNERS, curated | {"buyer_may_cancel": True})

    def _some(self, **filters):
        claims = list(Claim.objects.filter(**filters).order_by("pk"))
        return self.dice.choice(claims) if claims else None

    def claims(self, person, slug):
        claim(person, slug, party=self.dice.choice([1, 1, 2]) if slug in TICKETS else 1)

    def cancels(self, person, slug):
        cancel(person, slug)

    def accepts(self, person, slug):
        if offer := self._some(state="offered"):
            claim(offer.holder.telegram_id, offer.pool.slug)

    def switches(self, person, slug):
        if not (old := self._some(state__in=Claim.TAKING, pool__lineup__options__slug=slug)):
            return
        person = old.holder.telegram_id
        before = has(person)
        if switch(old, find_pool(slug), ACTOR).changed:
            assert old.pool.slug not in has(person) and has(person)[slug] in Claim.TAKING
        else:
            assert has(person) == before

    def pays(self, person, slug):
        """Also for a hold that has lapsed, or has been paid for."""
        if hold := self._some(price_stars__gt=0):
            pay(hold, f"charge {Payment.objects.count()}")

    def is_decided_on(self, person, slug):
        if some := self._some(state__in=["applied", "declined"]):
            with suppress(Refused):
                self.dice.choice([approve, approve, approve, decline, allow_again])(some, ACTOR)

    def pays_elsewhere(self, person, slug):
        """Also late, twice, or by a reference that has been used."""
        if hold := self._some(price="9.00 EUR"):
            with suppress(Refused):
                confirm(hold, ACTOR, self.dice.choice(["", f"transfer {person}"]))

    def resizes_a_party(self, person, slug):
        if some := self._some(state__in=Claim.LIVE):
            operating.resize_party(some, self.dice.choice([1, 2]), ACTOR)

    def is_released(self, person, slug):
        if some := self._some(state="granted"):
            operating.release(some, ACTOR)

    def is_granted(self, person, slug):
        with suppress(Refused):
            operating.grant(find_pool(slug), f"tg:{person}", ACTOR)

    def gets_another_capacity(self, person, slug):
        with suppress(Refused, ValidationError):
            change_pool(find_pool(slug), ACTOR, capacity=self.dice.randint(1, 3))

    def time_passes(self, person, slug):
        self.clock.shift(310)
        lapse_overdue()

    def step(self):
        steps = [each for name, each in vars(History).items() if name[0] != "_" and name != "step"]
        act = self.dice.choice(
            [*steps, *[History.claims] * 8, History.switches, History.is_decided_on]
        )
        act(self, self.dice.choice(PEOPLE), self.dice.choice(TICKETS + WORKSHOPS + DINNERS))


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 9))]
)
def test_no_history_breaks_a_rule(db, clock, seed):
    history = History(seed, clock)
    for number in range(1, 361):
        history.step()
        if not number % 90:
            assert audit() == [], number
    steps = Counter(replay(history.tickets) + replay(history.workshops) + replay(history.dinners))
    # A history that never got this far would pass with any rules.
    assert all(steps[each] for each in [("released", "switched"), ("offered", "waitlist")])
    assert (
        steps["released", "needed_slot_ended"]
        and steps["held", "approved"]
        and steps["received", ""]
    )
