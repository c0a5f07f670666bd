"""Short ways to play holders against `pools`. A holder is a Telegram user's number."""

from django.db import transaction
from django.utils import timezone

from pools import claiming
from pools.lifecycle import create_pool
from pools.locks import lock_holder
from pools.models import Claim, Holder
from pools.payments import charges
from pools.payments.charges import Charge, Order
from pools.stock import add_codes

ACTOR = "admin:ada"


def make_pool(capacity=1, slug="drop", *, codes=None, **fields):
    if codes is None:
        return create_pool(slug, ACTOR, capacity=capacity, **fields)
    pool = create_pool(slug, ACTOR, **{"uses_codes": bool(codes), **fields})
    # The pools of one test often have the same codes.
    add_codes(pool, codes, ACTOR, allow_shared=True)
    pool.refresh_from_db()
    return pool


def holder(number):
    return lock_holder(Holder.key_of(number))


def ask(pool, number):
    return claiming.claim_slot(pool, Holder.key_of(number), "holder")


def claims_of(pool, *numbers):
    return [ask(pool, number).claim for number in numbers]


@transaction.atomic
def cancel(pool, number, claim_id=None):
    return claiming.cancel(pool.pk, holder(number), claim_id)


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def counts(pool):
    """Capacity and remaining."""
    pool = fresh(pool)
    return pool.capacity, pool.remaining


def standing(pool):
    """The state of each live claim, by holder."""
    live = pool.claims.filter(state__in=Claim.LIVE).select_related("holder")
    return {claim.holder.telegram_id: claim.state for claim in live}


def order_for(hold):
    return Order(hold.pool_id, hold.pk, hold.holder.key, hold.price_stars, hold.party)


def charge_for(hold, charge_id="a"):
    return Charge(
        charge_id, hold.holder.key, hold.price_stars, "XTR", timezone.now(), order_for(hold)
    )


def pay(hold, charge_id="a"):
    return charges.record_payment(charge_for(hold, charge_id), "telegram")


def refund(hold, charge_id="a"):
    return charges.record_refund(charge_for(hold, charge_id), "telegram")
