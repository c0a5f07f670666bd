import json
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from pools import operating
from pools.actions import releasing
from pools.claiming import Claimant, claim_slots
from pools.draws import sealing
from pools.errors import Refusal, Refused
from pools.exports import files as exports
from pools.lifecycle import change_pool, copy_pool
from tests.draws.rules.rig import giveaway, seal
from tests.pools.rig import ACTOR, ask, cancel, counts, fresh, holder, make_pool

pytestmark = pytest.mark.usefixtures("audited", "clock")


@pytest.mark.both
def test_a_person_has_one_ticket_even_after_withdrawing_and_returning():
    pool = giveaway(prizes=1, people=3)
    assert (ask(pool, 2).changed, ask(pool, 2).claim.ticket) == (False, 2)
    assert (cancel(pool, 2).reason, fresh(pool).entries) == ("withdrew", 2)
    assert ask(pool, 4).claim.ticket == 4
    back = ask(pool, 2)
    assert (back.changed, back.claim.ticket, fresh(back.claim).ended_at) == (True, 2, None)
    assert (fresh(pool).entries, counts(pool)) == (4, (1, 1))
    rows = json.loads("".join(exports.claims_json(pool, with_codes=False)))
    assert [(row["ticket"], row["state"]) for row in rows] == [(n, "entered") for n in (1, 2, 3, 4)]
    assert all(event.is_about_an_entry for event in pool.events.exclude(claim=None))


def test_only_a_known_outsider_is_refused():
    pool = giveaway(people=0, required_chat="-1001")
    crowd = [Claimant(holder(n), member) for n, member in enumerate([True, None, False], 1)]
    assert [r.refusal for r in claim_slots(pool, crowd, "holder")] == [None, None, "not_member"]


def test_a_crowd_costs_as_many_statements_as_one_person(django_assert_max_num_queries):
    pool = giveaway(people=0)
    crowd = [Claimant(holder(number)) for number in range(1, 51)]
    with django_assert_max_num_queries(6):
        results = claim_slots(pool, crowd, "holder")
    assert [result.claim.ticket for result in results] == list(range(1, 51))


def test_a_ban_takes_an_entry_out_before_the_seal():
    pool = giveaway(people=3)
    operating.set_banned(holder(2), True, ACTOR)
    assert (ask(pool, 2).refusal, fresh(pool).entries) == (Refusal.BANNED, 2)


def test_sealed_entries_stay_as_they_are_whatever_the_clock_says(clock):
    pool = giveaway(people=3)
    cancel(pool, 3)
    sealing.close_now(pool, ACTOR)
    clock.shift(-600)
    assert [ask(pool, number).refusal for number in (3, 4)] == [Refusal.CLOSED] * 2
    assert claim_slots(pool, [Claimant(holder(5))], "holder")[0].refusal == Refusal.CLOSED
    assert cancel(pool, 1).refusal == Refusal.SEALED
    entry = ask(pool, 1).claim
    with pytest.raises(Refused, match="sealed"):
        operating.release(entry, ACTOR)
    assert releasing.end_claims([entry.pk], ACTOR, "operator") == 0
    assert fresh(pool).entries == 2


def test_no_prize_is_given_by_hand():
    with pytest.raises(Refused, match="by its draw alone"):
        operating.grant(giveaway(), "tg:1", ACTOR)


@pytest.mark.parametrize(
    "wrong", [{"closes_at": None}, {"price_stars": 5}, {"waitlist": True}, {"offer_seconds": 9}]
)
def test_what_a_giveaway_cannot_be(wrong):
    with pytest.raises(ValidationError) as error:
        giveaway(**wrong)
    assert error.value.message_dict.keys() == wrong.keys()


def refused_fields(pool, **changes):
    with pytest.raises(ValidationError) as error:
        change_pool(pool, ACTOR, **changes)
    return set(error.value.message_dict)


def test_the_terms_are_fixed_by_the_first_entry_and_the_rest_by_the_seal():
    pool = giveaway(people=0, required_chat="-1001")
    change_pool(pool, ACTOR, show_winners=True, exclude_winners_days=3)
    ask(pool, 1)
    change_pool(pool, ACTOR, show_winners=False, capacity=3)
    terms = {"show_winners": True, "exclude_winners_days": 0, "is_draw": False}
    assert refused_fields(pool, **terms) == set(terms)

    seal(pool)
    later = timezone.now() + timedelta(days=1)
    fixed = {"capacity": 4, "closes_at": later, "collect_seconds": 5}
    assert refused_fields(pool, **fixed) == set(fixed)
    assert refused_fields(pool, required_chat="-1002") == {"required_chat"}
    assert change_pool(pool, ACTOR, required_chat="", title="Spring").required_chats == []


def test_a_pool_with_claims_cannot_become_a_giveaway():
    pool = make_pool(closes_at=timezone.now() + timedelta(days=1))
    ask(pool, 1)
    assert refused_fields(pool, is_draw=True) == {"is_draw"}
    assert refused_fields(pool, collect_seconds=5) == {"collect_seconds"}


def test_a_copy_has_the_terms_and_none_of_the_entries():
    pool = giveaway(collect_seconds=60, show_winners=True)
    seal(pool)
    copy = copy_pool(fresh(pool), "again", ACTOR)
    assert (copy.is_draw, copy.collect_seconds, copy.show_winners) == (True, 60, True)
    assert (copy.entries, copy.sealed, ask(copy, 5).claim.ticket) == (0, False, 1)
