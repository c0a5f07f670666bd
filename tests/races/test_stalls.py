"""A pool whose row is locked delays only its own claims."""

import json
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count

import pytest
from django.db import connection, transaction

from bot.beside.models import Forward
from bot.inbox import intake as intake_module
from bot.inbox.intake import Intake, NotStored
from bot.telegram.updates import parse_update
from pools.audit import audit
from pools.claiming import claim_slot
from pools.lifecycle import create_pool
from pools.links.issuing import issue
from pools.locks import lock_holder, lock_pools
from pools.models import Claim
from tests.races.test_intake import commit
from tests.support.load import command

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def say():
    intake, numbers = Intake(), count(1)

    def submit(user_id, text):
        update = command(next(numbers), user_id, text)
        return intake.submit(parse_update(json.dumps(update).encode()))

    yield submit
    intake.close()


@pytest.fixture
def claim(say):
    return lambda user_id, slug: say(user_id, f"/claim {slug}")


def holders_in(pool):
    return list(pool.claims.order_by("pk").values_list("holder__key", flat=True))


def test_others_are_served_while_it_is_locked_and_its_own_in_order_afterwards(claim):
    busy, other = create_pool("busy", "test", capacity=2), create_pool("other", "test", capacity=5)
    with transaction.atomic():
        lock_pools([busy.pk])
        waiting = []
        for user_id in (7, 8, 9):
            waiting.append(claim(user_id, "busy"))
            # The same person, whose row the waiting claim must not keep locked.
            claim(user_id, "other").result(5)
        assert not wait(waiting, 0).done
    for result in waiting:
        result.result(5)
    assert (holders_in(busy), len(holders_in(other))) == (["tg:7", "tg:8"], 3)
    assert not audit()


def test_those_who_came_by_different_links_wait_in_one_line(say, claim):
    busy = create_pool("busy", "test", capacity=9)
    create_pool("other", "test", capacity=9)
    tokens = [issue(busy, ref)[0].token for ref in "ab"]
    with transaction.atomic():
        lock_pools([busy.pk])
        waiting = []
        for user_id, link in enumerate(["busy", tokens[0], "busy--ads", tokens[1], "busy"], 1):
            waiting.append(say(user_id, f"/start {link}"))
            claim(user_id, "other").result(5)
    for result in waiting:
        result.result(5)
    assert holders_in(busy) == [f"tg:{user_id}" for user_id in range(1, 6)]


def test_what_is_held_up_for_the_other_bot_keeps_its_senders_order(say, claim, settings):
    settings.DIBS_FORWARD_URL = "http://127.0.0.1/never-called"
    create_pool("other", "test", capacity=5)
    with transaction.atomic():
        lock_holder("tg:7")
        waiting = [say(7, text) for text in ("/shop", "/buy hat", "/buy other", "/pay")]
        claim(8, "other").result(5)
    for result in waiting:
        result.result(5)
    assert list(Forward.objects.order_by("pk").values_list("update_id", flat=True)) == [1, 2, 3, 4]


def test_a_locked_person_holds_up_no_other_pool(claim):
    create_pool("busy", "test", capacity=2), create_pool("other", "test", capacity=5)
    with transaction.atomic():
        lock_holder("tg:7")
        waiting = claim(7, "busy")
        claim(8, "other").result(5)
    waiting.result(5)
    assert Claim.objects.count() == 2


def test_a_claim_that_waits_too_long_is_to_be_delivered_again(claim, monkeypatch):
    monkeypatch.setattr(intake_module, "PATIENCE", 0.5)
    pool = create_pool("busy", "test", capacity=2)
    with transaction.atomic(), pytest.raises(NotStored):
        lock_pools([pool.pk])
        claim(7, "busy").result(5)
    claim(7, "busy").result(5)
    assert holders_in(pool) == ["tg:7"]


def test_a_batch_locks_no_sold_out_pool():
    pools = [create_pool(slug, "test", capacity=1) for slug in ("one", "two")]
    for pool in pools:
        claim_slot(pool, "shop:1", "test")
    with ThreadPoolExecutor() as elsewhere, transaction.atomic():
        lock_pools([pool.pk for pool in pools])
        batch = command(1, 7, "/claim one"), command(2, 8, "/claim two")
        elsewhere.submit(lambda: (commit(*batch), connection.close())).result(5)
    assert Claim.objects.count() == 2
