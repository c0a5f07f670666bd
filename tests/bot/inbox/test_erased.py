"""An update from before an erasure leaves no trace, and one from after it is a return."""

import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot.inbox import failed
from bot.models import SeenUpdate
from pools.models import Holder
from pools.operating import erase
from tests.bot.admin.test_updates import broken_handlers
from tests.config.accounts import logged_in, read
from tests.pools.rig import ACTOR, holder, make_pool, standing

EARLIER = {
    "a command": lambda mia: mia.say("/claim drop", deliver=False),
    "a press": lambda mia: mia.press("claim:drop", deliver=False),
    "one that is ignored": lambda mia: mia.say("/help@some_other_bot", deliver=False),
    "a block": lambda mia: mia.block(deliver=False),
}


@pytest.fixture
def mia(dibs, telegram, time_machine):
    time_machine.move_to(time.time())
    dibs.say(person := telegram.person(7, "Miabella", username="miabella"), "/start")
    return person


def erase_mia(time_machine):
    erase(holder(7), ACTOR)
    time_machine.shift(2)


def traces():
    return "miabella" in repr([*Holder.objects.values(), *SeenUpdate.objects.values()]).lower()


@pytest.mark.parametrize("kind", EARLIER)
def test_a_late_or_repeated_update_leaves_no_trace(dibs, mia, time_machine, kind):
    make_pool()
    update = EARLIER[kind](mia)
    erase_mia(time_machine)
    for copy in (update, update, dibs.telegram.renumber(update)):
        dibs.post(copy)
        assert not traces()
    assert holder(7).is_erased


def test_a_late_payment_still_counts(dibs, shop, mia, time_machine):
    payment = mia.charge(shop.invoice(mia), deliver=False)
    erase_mia(time_machine)
    dibs.post(payment)
    assert (standing(shop.pool), traces()) == ({7: "granted"}, False)


@pytest.mark.parametrize("fails_first", [True, False])
def test_a_failed_update_leaves_no_trace(dibs, mia, time_machine, fails_first):
    dibs.expects_failures = True
    update = mia.say("/help", deliver=False)
    if not fails_first:
        erase_mia(time_machine)
    with broken_handlers():
        dibs.post(update)
    on_the_operators_page = SeenUpdate.objects.get(update_id=update["update_id"])
    if fails_first:
        erase_mia(time_machine)
    assert not failed.run_again(on_the_operators_page)
    assert not traces()


def test_blocking_the_bot_afterwards_is_no_return(dibs, mia, time_machine):
    erase_mia(time_machine)
    dibs.post(mia.block(deliver=False))
    assert not traces()


@pytest.mark.parametrize(("kind", "after"), [("a command", 0), ("a press", 180)])
def test_someone_who_returns_is_no_longer_shown_as_erased(dibs, mia, time_machine, kind, after):
    operator, late = logged_in("olga", "Operator"), mia.say("/help", deliver=False)
    late["message"]["from"]["first_name"] = "Oldname"
    erase_mia(time_machine)
    assert ">erased<" in read(operator, "/admin/pools/holder/").lower()
    time_machine.shift(after)
    dibs.post(EARLIER[kind](mia))
    assert ">erased<" not in read(operator, "/admin/pools/holder/").lower()
    dibs.post(late)
    assert (holder(7).name, holder(7).username) == ("Miabella", "miabella")
    assert SeenUpdate.objects.exclude(payload="").count() == 1


def test_other_peoples_claims_pay_no_statement_for_it(dibs, telegram, monkeypatch):
    make_pool(capacity=5)

    def statements(number):
        with CaptureQueriesContext(connection) as captured:
            dibs.post(telegram.person(number).say("/claim drop", deliver=False))
        return len(captured)

    statements(1)
    with_the_check = statements(2)
    monkeypatch.setattr("bot.inbox.recording.respect_erasure", lambda *_: [])
    monkeypatch.setattr("bot.inbox.recording._lock_known_senders", lambda _: [])
    assert statements(3) == with_the_check > 0
