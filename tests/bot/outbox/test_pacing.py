from datetime import timedelta
from itertools import pairwise

import pytest
import time_machine
from django.utils import timezone

from bot.models import Message
from bot.outbox import pacing, settling
from bot.outbox.queue import enqueue
from bot.telegram.outcomes import Outcome, Verdict
from pools.claiming import claim_slot
from pools.lifecycle import create_pool

SENT = Outcome(Verdict.SENT, result={"message_id": 1})


@pytest.fixture
def clock(db):
    with time_machine.travel(timezone.now() + timedelta(seconds=1), tick=False) as traveller:
        yield traveller


def add(*chat_ids, kind="reply", **fields):
    enqueue([Message(chat_id=chat_id, kind=kind, **fields) for chat_id in chat_ids])


def run(clock, seconds, senders=1):
    """Lease and settle on a stopped clock, as senders whose calls take no time would."""
    started = []
    for _ in range(int(seconds * 10)):
        for _ in range(senders):
            attempts = pacing.lease(400)
            settling.settle([(attempt, SENT) for attempt in attempts])
            started += attempts
        clock.shift(0.1)
    return started


def gaps(attempts):
    return [(b.started_at - a.started_at).total_seconds() for a, b in pairwise(attempts)]


@pytest.mark.parametrize("senders", [1, 3])
def test_all_senders_share_one_rate(clock, senders):
    add(*range(1, 101))
    attempts = run(clock, 2, senders)
    assert 57 <= len(attempts) <= 60
    assert min(gaps(attempts)) > 1 / 30


@pytest.mark.parametrize(("chat_id", "gap"), [(7, 1), (-4001, 3)])
def test_a_chat_gets_its_gap(clock, chat_id, gap):
    add(chat_id, chat_id)
    (between,) = gaps(run(clock, gap + 0.5))
    assert between >= gap


def test_a_chat_has_one_call_in_flight_and_holds_up_no_other(clock):
    add(*[7] * 50, 8)
    leased = []
    for _ in range(3):
        leased += pacing.lease(400)
        clock.shift(10)
    assert [attempt.chat_id for attempt in leased] == [7, 8]


def test_rows_are_leased_only_as_they_are_about_to_go(clock):
    add(*range(1, 101))
    assert len(pacing.lease(400)) == 4
    assert not pacing.lease(400)


def test_a_posts_count_goes_before_news_and_news_before_replies(clock):
    add(1, 2)
    add(3, kind="news")
    add(-4, kind="edit")
    assert [attempt.chat_id for attempt in pacing.lease(400)] == [-4, 3, 1, 2]


def test_messages_about_one_claim_start_in_order_whatever_their_priority(clock):
    claim = claim_slot(create_pool("seats", "test", capacity=1), "shop:1", "test").claim
    add(*range(100, 200))
    add(7, claim=claim)
    add(7, kind="news", claim=claim)
    to_holder = [attempt.message.kind for attempt in run(clock, 1.5) if attempt.chat_id == 7]
    assert to_holder == ["reply", "news"]


def test_an_operator_can_pause_all_sending(clock):
    add(1)
    pacing.pause_sending("admin:ann")
    assert not pacing.lease(400)
    pacing.resume_sending()
    assert pacing.lease(400)
