"""A call-off whose processes are killed in the middle of a step. CALL_OFF_HOLDERS sets its size."""

import os
import time
from collections import Counter

import pytest
from django.db import transaction

from bot.models import Contact, Message
from bot.outbox import pacing
from bot.sandbox.stars import Charge
from pools.actions.releasing import CLAIMS_A_STEP
from pools.audit import audit
from pools.books import open_books
from pools.locks import NAMELESS, lock_holder, lock_holders
from pools.models import Claim, Event, Holder, LongAction, Payment
from tests.pools.rig import ACTOR, make_pool
from tests.support.waiting import someone_waits_for_a_lock, wait_until

pytestmark = pytest.mark.postgresql

HOLDERS = int(os.environ.get("CALL_OFF_HOLDERS", "520"))
PRICE = 5
# Their ids start above the bot's own.
EVERYONE = range(10_001, 10_001 + HOLDERS)
# The others were granted their slots by hand.
PAYERS = EVERYONE[::25]
PATIENCE = 60 + HOLDERS / 25


def sell(pool, telegram, numbers):
    """In bulk, what these people's purchases and grants leave in Dibs and at Telegram."""
    terms = {"currency": "XTR", "total_amount": PRICE, "invoice_payload": "sold"}
    with transaction.atomic():
        holders = lock_holders({Holder.key_of(number): NAMELESS for number in numbers})
        with open_books(pool.pk, "holder") as books:
            claims = [books.new_claim(holders[Holder.key_of(number)]) for number in numbers]
            for claim in claims:
                claim.price_stars = PRICE if claim.holder.telegram_id in PAYERS else 0
                books.move(claim, "granted")
            books.write()
            paid = {"pool": pool, "amount": PRICE, "state": "kept"}
            payments = [
                Payment(charge_id=f"c{c.pk}", holder=c.holder, claim=c, **paid)
                for c in claims
                if c.price_stars
            ]
            for payment in Payment.objects.bulk_create(payments):
                books.record(Event.Kind.PAID, claim=payment.claim, payment=payment)
        Contact.objects.bulk_create(
            Contact(holder=h, chat_id=h.telegram_id) for h in holders.values()
        )
    people = {number: telegram.person(number, started=True) for number in numbers}
    for payment in payments:
        buyer = people[payment.holder.telegram_id]
        telegram._world.stars.credit(Charge(payment.charge_id, buyer._chat, terms))


def kill_on_reaching(place, deployment, *command):
    """The process dies inside the step that has the holder in this place."""
    with transaction.atomic():
        lock_holder(Holder.key_of(EVERYONE[place]))
        process = deployment.start(*command)
        wait_until(
            lambda: LongAction.objects.filter(done__gte=place - CLAIMS_A_STEP).exists(), PATIENCE
        )
        wait_until(someone_waits_for_a_lock)
        process.kill()


def test_a_call_off_killed_twice_tells_everybody_once_and_refunds_every_payment_once(
    deployment, telegram
):
    deployment.env.update(TELEGRAM_SEND_RATE="1000", DIBS_LOG_LEVEL="INFO")
    pool = make_pool(HOLDERS, price_stars=PRICE)
    for first in range(0, HOLDERS, 1000):
        sell(pool, telegram, EVERYONE[first : first + 1000])
    assert telegram.balance == len(PAYERS) * PRICE

    # A killed sender's calls in flight become unknown, which `test_work.py` covers.
    pacing.pause_sending(ACTOR)
    started = time.monotonic()
    kill_on_reaching(HOLDERS // 2, deployment, "calloff", pool.slug)
    first_kill = LongAction.objects.get().done
    kill_on_reaching(HOLDERS - 10, deployment, "work")
    assert 0 < first_kill < LongAction.objects.get().done < HOLDERS
    assert audit() == []
    deployment.start("work")
    wait_until(lambda: not LongAction.objects.running().exists(), PATIENCE)
    ended = time.monotonic()
    pacing.resume_sending()
    wait_until(lambda: not Message.objects.filter(state__in=Message.PENDING).exists(), PATIENCE)

    calls = telegram.calls_to("sendMessage")
    told = Counter(
        c.params["chat_id"] for c in calls if c.accepted and "called off" in c.params["text"]
    )
    refunds = [call for call in telegram.calls_to("refundStarPayment") if call.accepted]
    print(
        f"{HOLDERS} claims ended in {ended - started:.0f} s, all sent in "
        f"{time.monotonic() - started:.0f} s. Told {len(told)}, refunded {len(refunds)}."
    )
    assert told == dict.fromkeys(EVERYONE, 1)
    assert len({call.params["telegram_payment_charge_id"] for call in refunds}) == len(PAYERS)
    assert (len(refunds), telegram.balance) == (len(PAYERS), 0)
    assert Payment.objects.filter(state="refunded").count() == len(PAYERS)
    assert (Claim.objects.filter(state="released").count(), audit()) == (HOLDERS, [])
