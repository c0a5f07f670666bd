import io

from django.core.management import call_command

from pools.models import Claim
from pools.receipts.confirming import confirm
from tests.pools.rig import ACTOR, ask, make_pool


def test_a_hold_that_was_paid_after_the_backup_keeps_its_slot(audited, clock, settings):
    settings.TELEGRAM_BOT_TOKEN = ""
    pool = make_pool(price="5.00 EUR", pay_note="By transfer", hold_seconds=3600)
    hold = ask(pool, 1).claim
    clock.shift(86400)
    call_command("afterrestore", stdout=(out := io.StringIO()))
    assert "drop has 1 hold that may have been paid for" in out.getvalue()
    clock.shift(86400)
    assert confirm(hold, ACTOR).state == "kept"
    assert Claim.objects.get().state == "granted"
