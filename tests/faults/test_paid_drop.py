"""300 buyers for 200 slots, while all that can go wrong with a payment does."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.sandbox import Stall
from tests.bot.shop import charge_id, told
from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.driver import buttons
from tests.support.waiting import wait_until

PRICE = 7
SLOTS = 200
# Few enough for every checkout to be answered within Telegram's 10 s on a busy machine.
PAYING_AT_ONCE = 20


def invoice_of(buyer):
    return next((message for message in buyer.messages if "invoice" in message), None)


def check_out(buyers):
    def approved(buyer):
        return buyer.wait_checkout(buyer.checkout(invoice_of(buyer)))["ok"]

    with ThreadPoolExecutor(PAYING_AT_ONCE) as executor:
        assert all(executor.map(approved, buyers))


def charge(buyers, deliver=True):
    return [buyer.charge(invoice_of(buyer), deliver) for buyer in buyers]


def kill_worker_during(dibs, method, trigger):
    """Some of the calls in flight have taken effect, and some never will."""
    stalls = dibs.telegram.fault_counts["stall"]
    for accepted in (True, False):
        dibs.telegram.fail(method, Stall(PATIENCE_SECONDS, accepted), times=3, after=10)
    trigger()
    wait_until(lambda: dibs.telegram.fault_counts["stall"] == stalls + 6, PATIENCE_SECONDS)
    dibs.worker.kill()
    # Its leases run out.
    dibs.deployment.sql("UPDATE bot_attempt SET busy_until = now() WHERE busy_until > now()")
    dibs.worker = dibs.deployment.start("work")
    dibs.settle()


@pytest.mark.postgresql
def test_the_stars_kept_are_those_of_the_granted_claims(deployment, telegram):
    dibs = Live(deployment, telegram)
    dibs.start()
    dibs.command("createpool", "gig", "--capacity", SLOTS, "--price-stars", PRICE, "--waitlist")
    telegram.delivery_faults(duplicate=0.2, overlap=0.2, reorder=0.2, lose_response=0.05)
    crowd = [telegram.person(number) for number in range(1, 301)]

    def buyers(state):
        rows = deployment.sql(
            "SELECT key FROM pools_claim JOIN pools_holder h ON h.id = holder_id WHERE state = %s",
            [state],
        )
        return [person for person in crowd if (f"tg:{person.id}",) in rows]

    kill_worker_during(dibs, "sendInvoice", lambda: [each.say("/claim gig") for each in crowd])
    holding = buyers("held")
    unbilled = [buyer for buyer in holding if not invoice_of(buyer)]
    assert (len(holding), len(unbilled) >= 3) == (SLOTS, True)
    for buyer in unbilled:
        buyer.say("/mine")
    dibs.settle()
    for buyer in unbilled:
        buyer.press(buttons(buyer.messages[-1])["Send the invoice again"])
    dibs.settle()

    twice, lost, late, plain = holding[:20], holding[20:40], holding[40:70], holding[70:]
    check_out(holding + twice)
    payments = charge(plain + twice * 2)
    for update in payments[::5]:
        telegram.deliver(telegram.renumber(update))
    charge(lost, deliver=False)
    assert "Applied" in dibs.command("reconcilepayments")
    dibs.settle()
    assert [buyer.id for buyer in buyers("held")] == [buyer.id for buyer in late]

    # Their time runs out, and their slots go to the waitlist.
    wait_until(lambda: not dibs.count("pools_claim WHERE state = 'held' AND expires_at IS NULL"))
    deployment.sql("UPDATE pools_claim SET expires_at = now() WHERE state = 'held'")
    wait_until(lambda: dibs.count("pools_claim WHERE state = 'expired'") == len(late))
    kill_worker_during(dibs, "refundStarPayment", lambda: charge(late[10:]))
    charge(late[:10], deliver=False)
    for number, update in enumerate(payments[:6]):
        telegram.refund(charge_id(update), deliver=number % 2 == 0)
    dibs.command("reconcilepayments")
    dibs.settle()
    next_in_line = buyers("held")
    assert len(next_in_line) == len(late) + 6
    check_out(next_in_line)
    charge(next_in_line)
    dibs.settle()

    winners = buyers("granted")
    assert {each.id for each in winners} == {
        each.id for each in [*twice, *lost, *plain[6:], *next_in_line]
    }
    kept = "SELECT sum(amount), count(DISTINCT claim_id) FROM pools_payment WHERE state = 'kept'"
    assert deployment.sql(kept) == [(SLOTS * PRICE, SLOTS)]
    assert telegram.balance == SLOTS * PRICE
    # A refund has the id of its payment, and comes later in the list.
    account = {t["id"]: "kept" if "source" in t else "refunded" for t in telegram.transactions}
    assert dict(deployment.sql("SELECT charge_id, state FROM pools_payment")) == account
    assert all(told(buyer, f"You get your {PRICE} ⭐ back") == 1 for buyer in twice + late[:10])
    assert dibs.count("bot_seenupdate WHERE state = 'failed'") == 0
    assert all(telegram.fault_counts[name] for name in ("duplicate", "reorder", "lose_response"))
    assert "clean" in dibs.command("audit")
