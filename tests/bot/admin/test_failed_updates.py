"""Finding the sender of a failed update, and what Run again tells them."""

import time

import pytest

from bot.models import SeenUpdate
from pools.models import Claim, Holder
from tests.bot.admin.test_updates import UPDATES, broken_handlers
from tests.config.accounts import read, told
from tests.pools.rig import make_pool


@pytest.fixture
def mia(telegram):
    return telegram.person(7, "Mia", username="mia_k")


def fail(dibs, update):
    dibs.expects_failures = True
    with broken_handlers():
        dibs.post(update)
    return SeenUpdate.objects.get(state="failed")


def run_again(dibs, operator, seen):
    said = told(operator.post(f"{UPDATES}{seen.pk}/do/run_again/"))
    dibs.drain()
    seen.refresh_from_db()
    return said


def test_a_newcomer_whose_only_update_failed_is_found_by_username(ann, dibs, mia):
    seen = fail(dibs, mia.say("/start", deliver=False))
    page = f"/admin/pools/holder/{Holder.objects.get(key='tg:7').pk}/change/"
    for term in ("@mia_k", "MIA_K"):
        assert page in ann.get("/admin/pools/holder/", {"q": term}).text
        assert list(ann.get(UPDATES, {"q": term}).context["cl"].result_list) == [seen]
    assert "1 update from them failed" in read(ann, page)


def test_the_answer_to_a_press_goes_to_their_chat(ann, dibs, mia):
    make_pool()
    dibs.say(dibs.telegram.person(8), "/claim drop")
    dibs.say(mia, "/start")
    seen = fail(dibs, press := mia.press("claim:drop", deliver=False))
    before = len(mia.messages)
    assert "a message to their chat was queued" in run_again(dibs, ann, seen)
    (message,) = mia.messages[before:]
    assert "did not work at the time" in message["text"]
    assert "sold out" in message["text"].lower()
    assert (seen.state, seen.answer, dibs.post(press)) == ("handled", None, {})


def test_someone_whom_the_bot_cannot_write_to_is_not_said_to_be_told(ann, dibs, mia, time_machine):
    make_pool()
    dibs.say(mia, "/start")
    seen = fail(dibs, mia.press("claim:drop", deliver=False))
    time_machine.move_to(time.time() + 5)
    dibs.post(mia.block(deliver=False))
    assert "not told" in run_again(dibs, ann, seen)
    assert (seen.answer, "not told" in seen.outcome) == (None, True)


def test_a_checkout_is_not_approved_late(ann, dibs, shop, mia, time_machine):
    seen = fail(dibs, mia.checkout(shop.invoice(mia), deliver=False))
    deadline = Claim.objects.get().expires_at
    time_machine.move_to(deadline.timestamp() - 20)
    assert "cannot be approved late" in run_again(dibs, ann, seen)
    assert (seen.state, seen.answer) == ("ignored", None)
    assert seen.outcome.startswith("checkout: too late to approve")
    assert Claim.objects.get().expires_at == deadline
    assert "not charged" in mia.messages[-1]["text"]
