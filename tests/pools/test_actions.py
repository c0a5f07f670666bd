"""Long actions, with steps so small that a few rows take several."""

from collections import Counter

import pytest
from django.utils import timezone

from pools import ledger
from pools.actions import calling_off, releasing, running
from pools.audit import audit
from pools.codes import importing
from pools.errors import Refusal, Refused
from pools.exports.files import unused_codes_csv
from pools.lifecycle import call_off, change_pool
from pools.models import Batch, Claim, Code, LongAction, Payment
from pools.operating import set_all_banned
from pools.stock import Added, add_codes, withdraw_unused
from tests.pools.rig import ACTOR, ask, claims_of, counts, fresh, make_pool, pay, standing

pytestmark = pytest.mark.usefixtures("audited")
CODES = ["K1", "K2", "K3", "K4", "K5"]


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(releasing, "CLAIMS_A_STEP", 2)
    monkeypatch.setattr(importing, "CODES_A_STEP", 2)
    monkeypatch.setattr(running, "SPELL_SECONDS", 60)


def stored():
    return sorted(Code.with_incoming.values_list("value", flat=True))


def test_a_call_off_that_is_left_half_done_gives_nothing_out_and_a_worker_ends_it():
    pool = make_pool(4, price_stars=5, waitlist=True)
    holds = claims_of(pool, 1, 2, 3, 4, 5, 6)[:4]
    for hold in holds[:3]:
        pay(hold, str(hold.pk))
    action = calling_off.start(pool, ACTOR)
    assert pay(holds[3], "late").state == "refund_owed"
    assert running.step(action)
    assert (fresh(action).done, fresh(action).total, audit()) == (2, 6, [])
    assert standing(pool) == {2: "granted", 3: "granted", 5: "waiting", 6: "waiting"}
    assert ask(pool, 7).refusal == Refusal.CALLED_OFF
    assert calling_off.start(pool, "command") == action

    running.work_a_while()
    assert (fresh(action).state, standing(pool)) == ("done", {})
    assert Counter(Payment.objects.values_list("state", flat=True)) == {"refund_owed": 4}
    ended = pool.events.filter(kind="released")
    assert {(event.reason, event.actor) for event in ended} == {("called_off", ACTOR)}
    assert (ended.count(), ended.exclude(payment=None).count()) == (6, 3)


def test_a_failed_step_is_rolled_back_shown_and_tried_again_later():
    def fail(events, **kwargs):
        if events[0].pool == broken:
            raise OSError("No space left on device")

    broken, sound = make_pool(slug="broken"), make_pool(slug="sound")
    ask(broken, 1), ask(sound, 1)
    first, second = calling_off.start(broken, ACTOR), calling_off.start(sound, ACTOR)
    ledger.recorded.connect(fail)
    try:
        running.work_a_while()
    finally:
        ledger.recorded.disconnect(fail)
    running.work_a_while()
    assert fresh(first).error == "OSError: No space left on device"
    assert (standing(broken), fresh(second).state) == ({1: "granted"}, "done")
    LongAction.objects.update(due_at=timezone.now())
    running.work_a_while()
    assert (fresh(first).state, fresh(first).error, standing(broken)) == ("done", "", {})


def test_a_release_over_several_steps_gives_nothing_to_those_selected():
    pool = make_pool(codes=CODES[:3], waitlist=True)
    selected = claims_of(pool, 1, 2, 3, 4, 5, 6, 7)[:6]
    action = running.finish(releasing.start(selected, ACTOR))
    assert running.report(action) == "Release: done for 6 of 6."
    assert (standing(pool), counts(pool)) == ({7: "granted"}, (3, 2))
    assert pool.events.filter(kind="granted").count() == 4


def test_a_ban_of_many_offers_nothing_to_those_selected():
    pool = make_pool(price_stars=5, waitlist=True)
    claims = claims_of(pool, 1, 2, 3)
    set_all_banned([claim.holder for claim in claims[:2]], True, ACTOR)
    assert standing(pool) == {3: "held"}
    assert [event.kind for event in claims[1].events.order_by("pk")] == ["waiting", "released"]


def test_nobody_gets_or_sees_a_code_of_a_half_done_import():
    pool = make_pool(codes=["K1"], waitlist=True)
    action = importing.start(pool, CODES, ACTOR)
    running.step(action), running.step(action)
    assert stored() == CODES[:4]
    claims_of(pool, 1, 2)
    assert (standing(pool), counts(pool), audit()) == ({1: "granted", 2: "waiting"}, (1, 0), [])
    assert (len(list(unused_codes_csv(pool))), withdraw_unused(pool, ACTOR)) == (1, 0)

    running.work_a_while()
    assert importing.result(fresh(action)) == Added(4, 1, 0)
    assert (Claim.objects.get(holder__key="tg:2").code.value, counts(pool)) == ("K2", (5, 3))
    assert not Batch.objects.exists()
    assert "K2" not in repr(list(LongAction.objects.values()))


def test_other_codes_may_be_added_during_an_import_but_not_its_own():
    pool = make_pool(0)
    action = importing.start(pool, CODES, ACTOR)
    running.step(action)
    for attempt in (add_codes, importing.start):
        with pytest.raises(Refused, match="under way"):
            attempt(pool, ["K1"], ACTOR)
    add_codes(pool, ["K5", "Z"], ACTOR)
    assert ask(pool, 1).claim.code.value == "K5"
    assert importing.result(running.finish(action)) == Added(4, 1, 0)
    assert counts(pool) == (6, 5)


@pytest.mark.parametrize(
    ("upset", "why"),
    [
        (lambda action: running.stop(action, ACTOR), "stopped by admin:ada"),
        (lambda action: call_off(action.pool, ACTOR), "called off"),
        (lambda action: change_pool(action.pool, ACTOR, capacity=2), "plain slots"),
    ],
)
def test_an_import_that_cannot_end_leaves_no_code_anywhere(upset, why):
    action = importing.start(make_pool(0), CODES, ACTOR)
    running.step(action), running.step(action)
    upset(action)
    running.work_a_while()
    with pytest.raises(Refused, match=why):
        importing.result(fresh(action))
    assert (fresh(action).state, stored(), Batch.objects.count()) == ("stopped", [], 0)


def test_a_call_off_cannot_be_stopped():
    with pytest.raises(Refused, match="too late"):
        running.stop(calling_off.start(make_pool(), ACTOR), ACTOR)
