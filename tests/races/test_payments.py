from collections import Counter
from functools import partial

import pytest
from django.utils import timezone

from bot.models import Message
from pools.audit import audit
from pools.deadlines import lapse_overdue
from pools.lifecycle import call_off
from pools.models import Payment
from pools.operating import release
from tests.pools.rig import ACTOR, ask, claims_of, counts, make_pool, pay, refund, standing


def payment_states():
    return Counter(Payment.objects.values_list("state", flat=True))


def test_two_charges_each_arriving_on_several_threads_buy_one_slot(race):
    pool = make_pool(3, price_stars=5)
    hold = ask(pool, 1).claim
    recorded = race(*[partial(pay, hold, charge_id) for charge_id in "abababa"])
    assert sum(map(bool, recorded)) == 2
    assert payment_states() == {"kept": 1, "refund_owed": 1}
    assert Message.objects.filter(kind="refund").count() == 1
    assert (counts(pool), audit()) == ((3, 2), [])


@pytest.mark.postgresql
def test_payments_refunds_and_releases_at_once_free_each_slot_once(race):
    pool = make_pool(6, price_stars=5)
    calls = []
    for hold in claims_of(pool, *range(1, 7)):
        on_charge = [partial(action, hold, str(hold.pk)) for action in (pay, refund)]
        calls += [*on_charge, partial(release, hold, ACTOR)] * 2
    race(*calls)
    assert (payment_states(), counts(pool), audit()) == ({"refunded": 6}, (6, 6), [])
    assert pool.events.filter(kind="refunded").count() == 6


@pytest.mark.postgresql
def test_late_payments_racing_newcomers_and_the_sweep_get_a_slot_or_a_refund(race):
    pool = make_pool(6, price_stars=5)
    holds = claims_of(pool, *range(1, 7))
    pool.claims.update(expires_at=timezone.now())
    calls = [lapse_overdue]
    for number, hold in enumerate(holds, start=7):
        calls += [partial(pay, hold, str(hold.pk)), partial(ask, pool, number)]
    race(*calls)
    slots, payments = Counter(standing(pool).values()), payment_states()
    assert slots["granted"] + slots["held"] == 6
    assert (payments["kept"], payments["refund_owed"]) == (slots["granted"], slots["held"])
    assert audit() == []


@pytest.mark.postgresql
def test_payments_that_race_with_calling_off_are_all_refunded(race):
    pool = make_pool(6, price_stars=5)
    holds = claims_of(pool, *range(1, 7))
    race(partial(call_off, pool, ACTOR), *[partial(pay, hold, str(hold.pk)) for hold in holds])
    assert (payment_states(), standing(pool), audit()) == ({"refund_owed": 6}, {}, [])
