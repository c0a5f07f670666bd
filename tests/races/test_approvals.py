"""Approvals, confirmations, lapses and cancels under real concurrency."""

import random
import threading
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest
from django.db import transaction
from django.db.models import F

from pools.approvals.deciding import approve, decline
from pools.audit import audit
from pools.books import open_books
from pools.deadlines import lapse_overdue
from pools.errors import Refused
from pools.lifecycle import create_pool
from pools.models import Claim, Event
from pools.receipts import confirming
from pools.receipts.confirming import confirm
from pools.receipts.models import Receipt
from tests.lineups.rig import ACTOR, cancel, claim, live

pytestmark = pytest.mark.postgresql
PRICED = {"price": "5 EUR", "pay_note": "In cash"}


def test_a_crowd_of_decisions_never_oversells_and_counts_no_payment_twice(race):
    pool = create_pool(
        "club", ACTOR, capacity=3, needs_approval=True, buyer_may_cancel=True, **PRICED
    )
    for person in range(12):
        claim(person, "club")
    for person in range(3):
        approve(live(person, "club"), ACTOR)
    confirm(live(0, "club"), ACTOR)

    def on_one(act, person, **filters):
        for each in Claim.objects.filter(holder__key=f"tg:{person}", **filters).order_by("-pk")[:1]:
            with suppress(Refused):
                act(each)

    def approves(person):
        on_one(partial(approve, actor=ACTOR), person)

    def declines(person):
        on_one(partial(decline, actor=ACTOR), person)

    def confirms(person):
        pay = partial(confirm, actor=ACTOR, reference=f"transfer {person // 2}")
        on_one(pay, person, price="5.00 EUR")

    def cancels(person):
        transaction.atomic(cancel)(person, "club")

    def lapses(person):
        with open_books(pool.pk, "clock") as books:
            holds = books.pool.claims.filter(state="held", holder__key=f"tg:{person}")
            holds.update(expires_at=F("claimed_at"))
        lapse_overdue()

    dice = random.Random(2)
    acts = [approves, confirms, partial(claim, slug="club")] * 3 + [cancels, lapses, declines]
    race(*[partial(act, dice.randrange(12)) for act in acts * 12])

    assert audit() == []
    taken, kinds = 0, Counter()
    for event in Event.objects.order_by("pk"):
        taken += event.taken_change
        kinds[event.kind] += 1
        assert taken <= 3
    assert kinds["received"] == Receipt.objects.count() > 1
    assert kinds["waiting"] and kinds["held"] > 3


def test_one_reference_for_claims_in_two_pools_at_once_is_counted_once(race, monkeypatch):
    """The pools' locks do not meet, so only the unique index stands between them."""
    for person, slug in enumerate("ab"):
        create_pool(slug, ACTOR, capacity=1, **PRICED)
        claim(person, slug)
    both, earlier = threading.Barrier(2, timeout=30), confirming._earlier

    def look_then_wait(*arguments):
        found = earlier(*arguments)
        both.wait()
        return found

    def pays(hold):
        with suppress(Refused):
            confirm(hold, ACTOR, "transfer 1")

    monkeypatch.setattr(confirming, "_earlier", look_then_wait)
    race(*[partial(pays, hold) for hold in Claim.objects.select_related("holder")])
    assert sorted(Claim.objects.values_list("state", flat=True)) == ["granted", "held"]
    assert (Receipt.objects.count(), audit()) == (1, [])
