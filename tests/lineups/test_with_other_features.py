"""Where lineups, applications, questions and prices meet."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from bot.claims.clocks import start_clocks
from pools import operating
from pools.access.rules import limit
from pools.approvals.deciding import approve
from pools.audit import audit
from pools.errors import Refused
from pools.lifecycle import change_pool, create_pool, find_pool
from pools.lineups.changing import change_lineup, switch
from pools.questions.answering import set_answers
from pools.receipts.confirming import confirm
from pools.receipts.models import Receipt
from tests.lineups.rig import ACTOR, cancel, claim, has, lineup_of, live

pytestmark = pytest.mark.usefixtures("audited")
TRANSFER = {"price": "25.00 EUR", "pay_note": "IBAN"}


def test_a_hold_that_is_switched_to_paying_at_the_door_is_still_due():
    lineup_of("all", "ab", TRANSFER)
    change_pool(find_pool("b"), ACTOR, pay_at_door=True)
    claim(1, "a")
    switch(live(1, "a"), find_pool("b"), ACTOR)
    new = live(1, "b")
    assert (new.state, new.price, new.is_paid) == ("granted", "25.00 EUR", False)


def test_a_transfer_with_the_reference_from_before_a_switch_pays_for_the_new_hold():
    lineup_of("all", "abc", TRANSFER)
    claim(1, "a")
    first = live(1, "a")
    switch(first, find_pool("b"), ACTOR)
    assert switch(live(1, "b"), find_pool("c"), ACTOR).refusal == "too_late"
    for each in (first, first, live(1, "b")):
        confirm(each, ACTOR, each.reference)
    assert has(1) == {"b": "granted"}
    assert [(each.state, each.claim) for each in Receipt.objects.all()] == [("kept", live(1, "b"))]


def test_a_ban_does_not_serve_the_banned_from_the_line_of_another_option():
    lineup_of("all", "ab", {"waitlist": True}, capacity=1)
    change_pool(find_pool("a"), ACTOR, price_stars=5)
    assert [claim(1, "a"), claim(2, "b"), claim(3, "b")] == ["held", "waiting", "waiting"]
    operating.set_all_banned([live(1, "a").holder, live(2, "b").holder], True, ACTOR)
    assert [has(1), has(2), has(3)] == [{}, {}, {"b": "granted"}]


@pytest.mark.parametrize(
    ("terms", "free"), [({"price_stars": 5}, {"price_stars": 0}), (TRANSFER, {"price": ""})]
)
def test_a_price_that_is_dropped_while_someone_answers_is_not_theirs(terms, free):
    questions = [{"text": "Name?", "required": True}]
    pool = create_pool("a", ACTOR, capacity=1, questions=questions, **terms)
    claim(1, "a")
    change_pool(pool, ACTOR, **free)
    set_answers(live(1, "a"), {"Name?": "Ann"}, ACTOR)
    assert (has(1), live(1, "a").is_priced) == ({"a": "granted"}, False)


def test_taking_an_option_out_of_a_needed_lineup_raises_no_alarm():
    tickets = lineup_of("tickets", "ab")
    lineup_of("workshops", "x", needs=tickets)
    assert [claim(1, "a"), claim(1, "x")] == ["granted", "granted"]
    change_lineup(tickets, ACTOR, remove=[find_pool("a")])
    assert audit() == []


@pytest.mark.parametrize("meanwhile", ["applied", "offered"])
def test_late_money_gets_the_slot_of_someone_who_has_asked_again(time_machine, meanwhile):
    time_machine.move_to(timezone.now())
    applies = meanwhile == "applied"
    terms = {"needs_approval": True} if applies else {"waitlist": True, "offer_seconds": 600}
    create_pool("a", ACTOR, capacity=1, **TRANSFER, **terms)
    claim(1, "a")
    hold = approve(live(1, "a"), ACTOR) if applies else live(1, "a")
    time_machine.shift(timedelta(days=4))
    if not applies:
        claim(2, "a")
    claim(1, "a")
    if not applies:
        cancel(2, "a")
    assert has(1) == {"a": meanwhile}
    assert confirm(hold, ACTOR).state == "kept"
    assert (has(1), live(1, "a").is_paid) == ({"a": "granted"}, True)


def test_a_reservation_has_its_days_after_a_restore_although_the_sweep_runs(dibs, time_machine):
    time_machine.move_to(timezone.now())
    create_pool("a", ACTOR, capacity=1)
    claim(1, "a", hold_seconds=900)
    call_command("afterrestore", stdout=StringIO())
    start_clocks()
    time_machine.shift(timedelta(days=2))
    assert (receipt := confirm(live(1, "a"), ACTOR)).state == "kept"
    # A backend may still hold the id of a receipt that the backup has forgotten.
    assert receipt.pk > 1000


def test_a_limited_key_does_not_follow_a_switch_out_of_its_pools(api):
    lineup_of("all", "ab", TRANSFER)
    claim(1, "a")
    first = live(1, "a")
    switch(first, find_pool("b"), ACTOR)
    limit(api.key, ["a"])
    assert api.post(f"claims/{first.pk}/confirm/", {}).status_code == 404
    assert (has(1), Receipt.objects.count()) == ({"b": "held"}, 0)


def test_giving_up_a_needed_slot_forces_no_refund_that_is_forbidden():
    lineup_of("workshops", "x", TRANSFER, needs=create_pool("ticket", ACTOR, capacity=1))
    claim(1, "ticket"), claim(1, "x"), confirm(live(1, "x"), ACTOR)
    assert (cancel(1, "ticket").refusal, len(has(1))) == ("needed", 2)
    change_pool(find_pool("x"), ACTOR, buyer_may_cancel=True)
    assert (cancel(1, "ticket").refusal, has(1)) == (None, {})


def test_an_unpaid_hold_is_switched_only_once():
    lineup_of("all", "ab", TRANSFER)
    claim(1, "a")
    assert switch(live(1, "a"), find_pool("b"), ACTOR).changed
    assert switch(live(1, "b"), find_pool("a"), ACTOR).refusal == "too_late"


def test_late_money_waits_for_a_paused_pool_to_resume(clock):
    pool = create_pool("gala", ACTOR, capacity=1, **TRANSFER)
    claim(1, "gala")
    hold = live(1, "gala")
    clock.shift(timedelta(days=4))
    change_pool(pool, ACTOR, paused=True)
    with pytest.raises(Refused, match="Resume it first"):
        transaction.atomic(confirm)(hold, ACTOR)
    change_pool(pool, ACTOR, paused=False)
    assert confirm(hold, ACTOR).state == "kept"
