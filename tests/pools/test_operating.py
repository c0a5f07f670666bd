import pytest

from pools.claiming import collect, places_in_line
from pools.errors import Refusal, Refused
from pools.lifecycle import change_pool
from pools.locks import lock_holders
from pools.models import Event
from pools.operating import erase, grant, move_to_head, release, replace_code, set_banned
from pools.stock import add_codes
from tests.pools.rig import (
    ACTOR,
    ask,
    cancel,
    claims_of,
    counts,
    fresh,
    holder,
    make_pool,
    pay,
    standing,
)

pytestmark = pytest.mark.usefixtures("audited")


def code_states(pool):
    return dict(pool.codes.values_list("value", "state"))


def test_a_release_returns_the_slot_once_and_spares_a_newer_claim():
    pool = make_pool(2)
    claim = ask(pool, 1).claim
    assert release(claim, ACTOR)
    ask(pool, 1)
    assert not release(claim, ACTOR)
    assert (standing(pool), counts(pool)) == ({1: "granted"}, (2, 1))


def test_releasing_a_revealed_code_retires_it_with_its_slot():
    pool = make_pool(codes=["A"], waitlist=True)
    claim, _ = claims_of(pool, 1, 2)
    collect([fresh(claim)])
    release(claim, ACTOR)
    assert (code_states(pool), counts(pool)) == ({"A": "retired"}, (0, 0))
    assert standing(pool) == {2: "waiting"}


def test_releasing_a_paid_claim_owes_one_refund():
    payment = pay(ask(make_pool(price_stars=5), 1).claim)
    assert [release(payment.claim, ACTOR) for _ in range(2)] == [True, False]
    assert fresh(payment).state == "refund_owed"
    assert payment.events.filter(kind="refund_owed").count() == 1


def test_a_grant_passes_gate_pause_and_price_but_not_capacity():
    pool = make_pool(1, paused=True, required_chat="@channel", price_stars=5)
    claim = grant(pool, "tg:1", ACTOR)
    assert (fresh(claim).state, fresh(claim).price_stars) == ("granted", 0)
    assert grant(pool, "tg:1", ACTOR) == claim
    with pytest.raises(Refused, match="No slot is left"):
        grant(pool, "tg:2", ACTOR)


def test_a_hold_that_was_granted_for_free_has_its_payment_refunded():
    pool = make_pool(price_stars=5)
    hold = ask(pool, 1).claim
    assert grant(pool, "tg:1", ACTOR) == hold
    assert pay(hold).state == "refund_owed"
    assert standing(pool) == {1: "granted"}


def test_the_last_one_moved_up_is_served_first():
    pool = make_pool(1, waitlist=True)
    granted, *line = claims_of(pool, 1, 2, 3, 4)
    move_to_head(line[1], ACTOR)
    move_to_head(line[2], ACTOR)
    places = places_in_line([fresh(claim) for claim in line])
    assert [places[claim.pk] for claim in line] == [3, 2, 1]
    with pytest.raises(Refused, match="waiting"):
        move_to_head(granted, ACTOR)
    cancel(pool, 1)
    assert standing(pool)[4] == "granted"


def test_replacing_a_code_lowers_capacity_once_for_a_double_click():
    pool = make_pool(codes=["A", "B", "C"])
    claim = ask(pool, 1).claim
    replace_code(claim, ACTOR)
    with pytest.raises(Refused, match="already been replaced"):
        replace_code(claim, ACTOR)
    assert code_states(pool) == {"A": "retired", "B": "assigned", "C": "stock"}
    assert (fresh(claim).code.value, counts(pool)) == ("B", (2, 1))


def test_a_replacement_never_takes_the_code_that_a_hold_is_owed():
    pool = make_pool(codes=["A", "B"], price_stars=5, waitlist=True)
    first, hold, _ = claims_of(pool, 1, 2, 3)
    won = pay(first).claim
    with pytest.raises(Refused, match="Pause the pool, import some"):
        replace_code(won, ACTOR)
    with pytest.raises(Refused, match="Only a granted claim"):
        replace_code(hold, ACTOR)

    change_pool(pool, ACTOR, paused=True)
    add_codes(pool, ["C"], ACTOR)
    replace_code(won, ACTOR)
    change_pool(pool, ACTOR, paused=False)
    assert (fresh(won).code.value, pay(hold, "b").claim.code.value) == ("B", "C")


def test_a_ban_ends_what_is_pending_and_leaves_what_is_granted():
    granted = make_pool(1, "granted")
    held = make_pool(1, "held", price_stars=5, waitlist=True)
    full = make_pool(0, "full", waitlist=True)
    for pool in (granted, held, full):
        ask(pool, 1)
    ask(held, 2)
    set_banned(holder(1), True, ACTOR)
    assert [standing(pool) for pool in (granted, held, full)] == [{1: "granted"}, {2: "held"}, {}]


def test_a_ban_refuses_until_it_is_lifted_and_is_recorded_once():
    pool = make_pool()
    for _ in range(2):
        set_banned(holder(1), True, ACTOR)
    assert ask(pool, 1).refusal == Refusal.BANNED
    with pytest.raises(Refused, match="banned"):
        grant(pool, "tg:1", ACTOR)
    set_banned(holder(1), False, ACTOR)
    assert ask(pool, 1).changed
    kinds = Event.objects.filter(pool=None).order_by("pk").values_list("kind", flat=True)
    assert list(kinds) == ["banned", "unbanned"]


def test_erasure_blanks_the_names_and_opens_no_way_to_a_second_slot():
    pool = make_pool(2)
    person = lock_holders({"tg:1": ("Mia", "mia")})["tg:1"]
    claim = ask(pool, 1).claim
    erase(person, ACTOR)
    person = fresh(person)
    assert (person.name, person.username, bool(person.erased_at)) == ("", "", True)
    assert (ask(pool, 1).claim, counts(pool)) == (claim, (2, 1))
