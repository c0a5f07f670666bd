from datetime import timedelta
from unittest.mock import ANY

import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from pools import deadlines, operating, stock
from pools.audit import audit
from pools.claiming import claim_slot
from pools.draws import awarding, lists, progress, quicknet, restoring, results, sealing
from pools.draws.models import Draw, Pick
from pools.draws.proofs import proof_of
from pools.draws.results import Fate, TicketResult
from pools.errors import Refused
from pools.lifecycle import call_off, change_pool
from pools.models import Claim
from tests.draws.rules.rig import foresee, giveaway, holding, passed, seal, stage, work
from tests.pools.rig import ACTOR, ask, cancel, counts, fresh, holder

pytestmark = pytest.mark.usefixtures("audited", "clock", "beacon", "members")


@pytest.mark.both
def test_a_giveaway_is_sealed_at_its_close_and_drawn_at_its_round(clock, beacon, monkeypatch):
    monkeypatch.setattr(lists, "PAGE", 4)
    monkeypatch.setattr(awarding, "LOSERS_A_STEP", 4)
    monkeypatch.setattr(awarding, "PLACES_A_STEP", 3)
    pool = giveaway(prizes=5, people=11)
    cancel(pool, 4)
    work(clock, 3599)
    assert stage(pool) == "open"
    work(clock, 1)
    draw = results.draw_of(pool)
    assert 60 <= (quicknet.time_of(draw.round) - timezone.now()).total_seconds() < 63
    order = foresee(pool, beacon)
    work(clock, 59)
    assert (stage(pool), beacon.requests) == ("sealed", [])

    work(clock, 4)
    proof = proof_of(pool)
    assert (proof["stage"], proof["round"]) == ("drawn", draw.round)
    assert proof["tickets"] == [1, 2, 3, *range(5, 12)]
    assert holding(pool) == proof["winners"] == order[:5]
    assert set(pool.claims.filter(state="lost").values_list("ticket", flat=True)) == set(order[5:])
    assert (counts(pool), fresh(draw).due_at) == ((5, 0), None)
    assert [results.result_of(fresh(pool), n) for n in (order[1], order[9], 4, 12, 2**70)] == [
        TicketResult(Fate.WON, 2),
        TicketResult(Fate.RESERVE, 10, reserve=5),
        TicketResult(Fate.WITHDRAWN),
        *[TicketResult(Fate.UNKNOWN)] * 2,
    ]
    assert ask(pool, order[9]).claim.state == "lost"


@pytest.mark.parametrize("people", [0, 2])
def test_fewer_entries_than_prizes(clock, people):
    seal(pool := giveaway(prizes=3, people=people))
    work(clock)
    assert (stage(pool), len(holding(pool)), counts(pool)) == ("drawn", people, (3, 3 - people))


def test_who_is_passed_over_and_why(clock, beacon, members):
    seal(giveaway(prizes=8, people=8, slug="earlier"))
    work(clock)
    pool = giveaway(people=8, required_chat="-1001", exclude_winners_days=7)
    order = foresee(pool, beacon)
    # The third in the order is the only one whose earlier win is recent.
    old = Pick.objects.exclude(claim__ticket=order[2])
    old.update(won_at=timezone.now() - timedelta(days=7, seconds=1))
    members[order[0]] = False
    operating.set_banned(holder(order[1]), True, ACTOR)
    work(clock)
    assert passed(pool) == {order[0]: "left_chat", order[1]: "banned", order[2]: "won_recently"}
    assert holding(pool) == order[3:5]


def test_a_failed_check_waits_and_holds_up_nobody_else(clock, beacon, members, monkeypatch):
    monkeypatch.setattr(awarding, "CHECKS_A_STEP", 1)
    order = foresee(pool := giveaway(required_chat="-1001"), beacon)
    members[order[0]] = None
    for _ in range(3):
        work(clock)
    assert (stage(pool), holding(pool), passed(pool)) == ("awarding", [order[1]], {})
    assert results.result_of(fresh(pool), order[2]).fate == Fate.ENTERED
    members.clear()
    work(clock)
    assert (stage(pool), holding(pool)) == ("drawn", order[:2])


def test_the_apis_own_holders_are_asked_of_no_chat(clock):
    pool = giveaway(people=0, required_chat="-1001")
    claim_slot(pool, "customer-7", "api:shop")
    seal(pool)
    work(clock)
    assert holding(pool) == [1]


def test_a_forfeited_prize_goes_to_the_next_reserve(clock, beacon):
    order = foresee(pool := giveaway(prizes=1, codes=["A"], collect_seconds=600), beacon)
    work(clock)
    clock.shift(601)
    deadlines.lapse_overdue()
    assert (proof_of(pool)["winners"], audit()) == ([order[1]], [])
    work(clock, 1)
    cancel(pool, order[1])
    work(clock, 1)
    operating.set_banned(holder(order[2]), True, ACTOR)
    work(clock, 1)
    operating.release(results.winners(pool).get(), ACTOR)
    work(clock, 1)
    prize = ask(pool, order[4]).claim
    assert (prize.state, prize.code.value, fresh(prize).ended_at) == ("granted", "A", None)
    reasons = ["uncollected", "declined", "banned", "taken_away"]
    assert passed(pool) == dict(zip(order, reasons, strict=False))
    assert (stage(pool), ask(pool, order[0]).refusal) == ("drawn", "closed")


def test_a_seen_code_is_not_passed_on_and_spare_codes_make_no_more_winners(clock, beacon):
    order = foresee(pool := giveaway(codes=["A"]), beacon)
    work(clock)
    results.winners(pool).update(collected_at=timezone.now())
    operating.release(results.winners(pool).get(), ACTOR)
    work(clock)
    proof = proof_of(fresh(pool))
    assert (holding(pool), proof["stage"], audit()) == ([], "drawn", [])
    assert (proof["winners"], proof["owed"]) == ([], [order[1]])
    assert [results.result_of(fresh(pool), n).reserve for n in order[1:3]] == [1, 2]
    assert progress.giveaway_in_numbers(fresh(pool)) == "6 entries, no winner"
    stock.add_codes(pool, ["B", "C"], ACTOR)
    work(clock)
    assert [(c.ticket, c.code.value) for c in results.winners(pool)] == [(order[1], "B")]
    assert (proof_of(pool)["prizes"], proof_of(pool)["owed"], counts(pool)) == (1, [], (2, 1))


@pytest.mark.parametrize("fault", ["down", "lying", "wrong_round"])
def test_a_bad_relay_only_delays_the_draw(clock, beacon, fault):
    order = foresee(pool := giveaway(), beacon)
    beacon.fault, waits = fault, []
    for seconds in (70, 1, 20, 3600):
        work(clock, seconds)
        waits.append((results.draw_of(pool).due_at - timezone.now()).total_seconds())
    assert (waits, stage(pool), holding(pool)) == ([1, 1, 5.25, 60], "sealed", [])
    beacon.fault = None
    work(clock)
    assert (holding(pool), results.draw_of(pool).obstacle) == (order[:2], "")
    assert len({round for round, _ in beacon.requests}) == 1


def test_the_key_is_the_one_that_was_sealed(clock, settings):
    seal(pool := giveaway())
    settings.DIBS_BEACON_KEY = quicknet.PUBLIC_KEY
    work(clock)
    assert stage(pool) == "drawn"


def test_a_pause_holds_back_the_seal_and_the_prizes_but_not_the_order(clock, beacon):
    change_pool(pool := giveaway(), ACTOR, paused=True)
    work(clock, 4000)
    assert stage(pool) == "closed"
    change_pool(pool, ACTOR, paused=False)
    order = foresee(pool, beacon)
    change_pool(pool, ACTOR, paused=True)
    work(clock)
    assert (proof_of(pool)["winners"], holding(pool)) == (order[:2], [])
    change_pool(pool, ACTOR, paused=False)
    work(clock)
    assert holding(pool) == order[:2]


def test_entries_are_not_sealed_with_nothing_to_win(clock):
    pool = change_pool(giveaway(prizes=1), ACTOR, capacity=0)
    with pytest.raises(Refused, match="no prizes"):
        sealing.close_now(pool, ACTOR)
    work(clock, 4000)
    stock.add_codes(pool, ["A"], ACTOR)
    work(clock)
    assert proof_of(pool)["prizes"] == 1


@pytest.mark.parametrize("drawn", [False, True])
def test_a_call_off_hides_no_result_even_before_the_round(clock, beacon, drawn):
    order = foresee(pool := giveaway(), beacon)
    work(clock, 70 if drawn else 0)
    before = proof_of(pool)
    call_off(pool, ACTOR)
    at = timezone.now().isoformat()
    work(clock)
    changes = {"stage": "called_off", "called_off_at": at, "winners": order[:2]}
    changes |= {"interventions": [{"at": at, "act": "called_off"}]}
    changes |= {"signature": beacon.signature(before["round"]), "randomness": ANY}
    assert proof_of(fresh(pool)) == before | changes
    assert not pool.claims.filter(state__in=Claim.LIVE).exists()
    assert results.draw_of(pool).due_at is None


def test_erasure_leaves_the_proof_as_it_was(clock):
    seal(pool := giveaway())
    work(clock)
    before = proof_of(pool)
    operating.erase(holder(before["winners"][0]), ACTOR)
    assert proof_of(pool) == before


def test_a_restored_giveaway_is_not_sealed_again_unnoticed(clock, capsys):
    sealing.close_now(pool := giveaway(), ACTOR)
    call_command("afterrestore")
    assert "resuming it would draw a second time" in capsys.readouterr().out
    restored_at = timezone.now().isoformat()
    work(clock)
    assert stage(pool) == "sealing"
    restoring.resume_anyway(pool, ACTOR)
    work(clock)
    assert proof_of(pool)["restored_at"] == [restored_at]


def test_a_restore_takes_back_offers_of_doubtful_codes_and_keeps_the_winner(clock, beacon):
    order = foresee(pool := giveaway(codes=["A"], collect_seconds=600), beacon)
    work(clock)
    call_command("afterrestore")
    work(clock)
    assert (ask(pool, order[0]).claim.code, holding(pool), audit()) == (None, [], [])
    stock.withdraw_unused(pool, ACTOR)
    stock.add_codes(pool, ["B"], ACTOR)
    restoring.resume_anyway(pool, ACTOR)
    work(clock)
    assert (ask(pool, order[0]).claim.code.value, passed(pool)) == ("B", {})


@pytest.mark.parametrize(
    ("tamper", "problem"),
    [
        (lambda: Draw.objects.update(round=10**9), "disagree on the seal"),
        (lambda: Draw.objects.update(prizes=3), "does not verify"),
        (lambda: Pick.objects.update(won_at=None), "did not win"),
        (lambda: Pick.objects.filter(place=1).update(place=9), "not the first in the drawn"),
        (lambda: Pick.objects.filter(place=1).update(reason="banned"), "have no prize"),
        (lambda: Claim.objects.filter(state="lost").update(state="released"), "that were sealed"),
        (lambda: Claim.objects.filter(state="lost").update(state="entered"), "neither won nor"),
    ],
)
def test_the_audit_finds_tampering(clock, tamper, problem):
    seal(giveaway())
    work(clock)
    with transaction.atomic():
        tamper()
        assert problem in "\n".join(audit())
        transaction.set_rollback(True)
