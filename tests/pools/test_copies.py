"""A copy is not offered before it has anything to give, and keeps the planned times."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from bot.claims.routes import CLAIM
from bot.turns import Turn
from pools import stock
from pools.draws import sealing
from pools.lifecycle import change_pool, copy_pool, create_pool, find_pool
from tests.config.accounts import logged_in, read

pytestmark = pytest.mark.usefixtures("audited")


@pytest.mark.parametrize("terms", [{}, {"waitlist": True}, {"is_draw": True}])
def test_a_copy_of_a_pool_of_codes_waits_for_its_stock(dibs, ann, terms):
    closes_at = timezone.now() + timedelta(days=1)
    original = create_pool("keys", "test", ["A"], closes_at=closes_at, listed=False, **terms)
    copy = change_pool(copy_pool(original, "next", "test"), "test", listed=True, title="Next")
    assert "Next" not in dibs.say(ann, "/pools")[0]["text"]
    assert "Next is not ready yet" in dibs.say(ann, "/claim next")[0]["text"]
    assert not copy.claims.exists()

    stock.add_codes(copy, ["B"], "test")
    assert "Next" in dibs.say(ann, "/pools")[0]["text"]
    dibs.say(ann, "/claim next")
    assert copy.claims.get().is_live


def test_a_giveaway_that_was_drawn_early_is_copied_from_its_planned_close(clock):
    planned = datetime.fromisoformat("2027-03-10T18:00-08:00")
    gift = create_pool("gift", "test", capacity=1, is_draw=True, closes_at=planned)
    sealing.close_now(gift, "test")
    page = read(logged_in("ada", "Operator"), f"/admin/pools/pool/{gift.pk}/do/copy/")
    assert "Wed 17 Mar 2027, 18:00" in page
    copy = copy_pool(find_pool("gift"), "next", "test")
    assert copy.closes_at == datetime.fromisoformat("2027-03-17T18:00-07:00")


def test_a_claim_that_may_accept_an_offer_in_a_paused_pool_declares_its_lock():
    pool = create_pool("gig", "test", capacity=1, waitlist=True, offer_seconds=60, paused=True)
    assert CLAIM.locks(Turn(None, None, pool, None, "")) == pool.pk
