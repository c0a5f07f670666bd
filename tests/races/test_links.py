from collections import Counter
from functools import partial

import pytest
from django.db import IntegrityError, transaction

from pools import books
from pools.audit import audit
from pools.claiming import Claimant, claim_slots
from pools.links import issuing
from pools.links.models import PersonalLink
from pools.links.origins import Origin
from pools.models import Pool
from tests.pools.rig import fresh, holder, make_pool
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


@transaction.atomic
def follow(link, number):
    claimant = Claimant(holder(number), token=link.token)
    return claim_slots(fresh(link.pool), [claimant], "holder")[0]


def test_links_that_are_passed_around_yield_one_claim_each(race):
    pool = make_pool(100, personal_only=True)
    links = [issuing.issue(pool, f"user-{number}")[0] for number in range(5)]
    results = race(*[partial(follow, links[number // 14], number) for number in range(70)])
    assert Counter(result.refusal for result in results) == {None: 5, "link_used": 65}
    claims = set(pool.claims.values_list("ref", "holder"))
    assert claims == set(pool.links.values_list("ref", "holder"))
    assert (len(claims), audit()) == (5, [])


def test_issuing_at_once_for_one_user_makes_one_link(race):
    pool = make_pool()
    issued = race(*[partial(issuing.issue, pool, "user")] * 7)
    assert len({link.token for link, _ in issued}) == sum(is_new for _, is_new in issued) == 1


def test_a_link_is_either_used_or_revoked(race):
    pool = make_pool(100)
    links = [issuing.issue(pool, f"user-{number}")[0] for number in range(14)]
    race(
        *[
            f
            for n, x in enumerate(links)
            for f in (partial(follow, x, n), partial(issuing.revoke, x))
        ]
    )
    assert set(pool.claims.values_list("ref")) == set(PersonalLink.objects.values_list("ref"))
    assert audit() == []


def test_twin_without_the_lock_only_the_index_stops_a_second_claim(race, monkeypatch):
    link, _ = issuing.issue(make_pool(0, waitlist=True), "user")
    stamp, arrived = Origin.stamp, []

    def meet(*args):
        arrived.append(args)
        wait_until(lambda: len(arrived) == 2)
        stamp(*args)

    monkeypatch.setattr(books, "lock_pools", lambda ids: list(Pool.objects.filter(pk__in=ids)))
    monkeypatch.setattr(Origin, "stamp", meet)
    with pytest.raises(IntegrityError, match="one_live_claim_a_ref"):
        race(partial(follow, link, 1), partial(follow, link, 2))
