from bot.models import SupportTexts
from bot.outbox import pacing
from bot.payments.sending import retry_refused_refunds
from bot.sandbox import Error
from bot.telegram.client import fetch
from pools.models import Claim
from pools.operating import release
from tests.bot.shop import Shop
from tests.config.troubles import skip, trouble
from tests.pools.rig import ACTOR


def write_support_texts():
    SupportTexts(pk=1, terms="No resale.", paysupport="Write to us.").save()


def owe_a_refund(dibs):
    write_support_texts()
    shop, buyer = Shop(dibs), dibs.telegram.person(7)
    shop.pay(buyer, shop.invoice(buyer))
    dibs.drain()
    release(Claim.objects.get(), ACTOR)


@trouble("no_support_texts")
def a_pool_gets_a_price(dibs):
    Shop(dibs)
    yield "/terms or /paysupport has no text", "Write them"
    write_support_texts()


@trouble("refunds_refused")
def the_balance_is_too_low_for_a_refund(dibs, telegram):
    owe_a_refund(dibs)
    telegram.fail("refundStarPayment", Error(400, "Bad Request: BALANCE_TOO_LOW"))
    dibs.drain()
    yield "refused 1 refund", "balance of Stars"
    retry_refused_refunds()
    dibs.drain()


@trouble("refunds_overdue", also=("sending_paused",))
def a_refund_waits_for_an_hour(dibs, time_machine):
    owe_a_refund(dibs)
    pacing.pause_sending(ACTOR)
    skip(time_machine, 3601)
    yield "1 refund still owed", "Find the refund in the send queue"
    pacing.resume_sending()
    dibs.drain()


@trouble("foreign_charges")
def another_program_sells_with_the_token(dibs, telegram, time_machine):
    buyer = telegram.person(7, started=True)
    terms = {"title": "Hat", "description": "A hat", "payload": "hat:1", "currency": "XTR"}
    invoice = fetch("sendInvoice", chat_id=7, prices=[{"label": "Hat", "amount": 9}], **terms)
    dibs.post(buyer.charge(invoice, deliver=False))
    yield "1 charge that Dibs did not invoice", "ends a day after"
    skip(time_machine, 24 * 3600 + 1)
