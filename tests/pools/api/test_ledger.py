from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event as Signal

import pytest
from django.db import transaction

from pools import books, claiming
from pools.models import Pool
from tests.pools.api.caller import Caller, at_once, in_thread
from tests.support.waiting import someone_waits_for_a_lock, wait_until


class Follower:
    def __init__(self, api):
        self.api, self.cursor, self.seen = api, 0, []

    def catch_up(self):
        page = {"has_more": True}
        while page["has_more"]:
            page = self.api.get("pools/seats/ledger/", cursor=self.cursor, limit=3).json()
            self.seen += page["results"]
            self.cursor = page["cursor"]

    def missed(self):
        self.catch_up()
        written = Pool.objects.get().events.values_list("pk", flat=True)
        ids = [event["id"] for event in self.seen]
        assert ids == sorted(set(ids))
        return set(written) - set(ids)


def test_the_cursor_outlasts_an_empty_page(api, reader):
    api.create(capacity=1)
    api.create("other", capacity=1)
    follower = Follower(reader)
    follower.catch_up()
    empty = reader.get("pools/seats/ledger/", cursor=follower.cursor).json()
    assert empty == {"results": [], "cursor": follower.cursor, "has_more": False}

    claim = api.claim("ann").json()
    api.release(claim)
    follower.catch_up()

    names = ("kind", "holder", "claim", "capacity_change", "taken_change", "actor")
    assert [tuple(event[name] for name in names) for event in follower.seen] == [
        ("created", None, None, 1, 0, "api:shop"),
        ("granted", "ann", claim["id"], 0, 1, "api:shop"),
        ("released", "ann", claim["id"], 0, -1, "api:shop"),
    ]


@pytest.mark.postgresql
def test_a_follower_misses_nothing_while_writers_race(transactional_db, settings):
    settings.API_RATE = 10**6
    api = Caller("shop")
    api.create(capacity=2, waitlist=True)
    follower, finished = Follower(Caller("dashboard", read_only=True)), []

    def churn(name):
        try:
            for turn in range(8):
                claim = api.claim(name, once=f"{name}{turn}").json()
                assert api.release(claim).status_code == 200
        finally:
            finished.append(name)

    def follow():
        while len(finished) < 4:
            follower.catch_up()

    at_once([follow, *(partial(churn, name) for name in "abcd")])

    assert not follower.missed()
    assert len(follower.seen) > 64


@pytest.mark.postgresql
@pytest.mark.parametrize(("locked", "skipped"), [(True, 0), (False, 1)])
def test_it_is_the_pools_lock_that_keeps_a_slow_commit_from_being_skipped(
    transactional_db, monkeypatch, locked, skipped
):
    api = Caller("shop")
    api.create(capacity=0, waitlist=True)
    if not locked:
        monkeypatch.setattr(books, "lock_pools", lambda ids: list(Pool.objects.filter(pk__in=ids)))
    follower, written, may_commit = Follower(api), Signal(), Signal()

    def slow_claim():
        with transaction.atomic():
            claiming.claim_slot(Pool.objects.get(), "slow", "command")
            written.set()
            may_commit.wait(30)

    with ThreadPoolExecutor(2) as threads:
        slow = threads.submit(in_thread, slow_claim)
        wait_until(written.is_set)
        quick = threads.submit(in_thread, api.claim, "quick")
        wait_until(lambda: quick.done() or someone_waits_for_a_lock())
        follower.catch_up()
        may_commit.set()

    slow.result()
    assert quick.result().status_code == 201
    assert len(follower.missed()) == skipped
