from pools.operating import release
from pools.receipts.confirming import confirm, mark_repaid
from tests.config.troubles import trouble
from tests.config.troubles.payments import write_support_texts
from tests.pools.rig import ACTOR, ask, make_pool


@trouble("money_owed")
def a_claim_that_was_paid_by_transfer_is_released(dibs):
    write_support_texts()
    claim = ask(make_pool(price="25.00 EUR", pay_note="To our account."), 1).claim
    receipt = confirm(claim, ACTOR)
    release(claim, ACTOR)
    dibs.drain()
    yield "You owe 25.00 EUR", "Mark repaid"
    mark_repaid(receipt, ACTOR)
    dibs.drain()
