"""A pool with one paid slot, and what a buyer can do about it, through the sandbox."""

from config.monitoring.figures import read_figures
from config.monitoring.warnings import find_warnings
from pools.models import Payment
from tests.pools.rig import make_pool

PRICE = 25
HOLD_SECONDS = 600


class Shop:
    def __init__(self, dibs):
        self.dibs, self.telegram = dibs, dibs.telegram
        self.pool = make_pool(title="Gig", price_stars=PRICE, hold_seconds=HOLD_SECONDS)

    def invoice(self, buyer):
        (invoice,) = self.dibs.say(buyer, "/claim drop")
        assert invoice["invoice"]["total_amount"] == PRICE
        return invoice

    def checkout(self, buyer, invoice):
        return self.dibs.post(buyer.checkout(invoice, deliver=False))

    def pay(self, buyer, invoice):
        """Charge the buyer and tell Dibs. What it queues is not sent yet."""
        self.dibs.post(update := buyer.charge(invoice, deliver=False))
        return update

    def refund_calls(self):
        calls = self.telegram.calls_to("refundStarPayment")
        return [call.params["telegram_payment_charge_id"] for call in calls]


def charge_id(update):
    return update["message"]["successful_payment"]["telegram_payment_charge_id"]


def payment_states():
    return list(Payment.objects.order_by("pk").values_list("state", flat=True))


def told(person, words):
    """How many of the person's messages have these words."""
    return sum(words in message.get("text", "") for message in person.messages)


def warnings():
    return {concern.key for concern in find_warnings(read_figures())}
