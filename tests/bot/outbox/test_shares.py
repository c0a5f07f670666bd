"""No line of the queue waits for another to empty."""

from collections import Counter

import pytest

from bot.models import Message
from bot.outbox import pacing, rule, settling
from bot.telegram.outcomes import Outcome, Verdict
from pools.claiming import claim_slot
from pools.lifecycle import create_pool
from tests.bot.outbox.test_pacing import SENT, add, clock, run  # noqa: F401

# ruff: noqa: F811


def claim_in(slug):
    return claim_slot(create_pool(slug, "test", capacity=1), f"shop:{slug}", "test").claim


@pytest.mark.parametrize("kind", ["news", "reply", "edit", "tidy"])
def test_a_winner_goes_at_once_past_a_flood_elsewhere(clock, kind):
    add(*range(1000, 1200), kind=kind, line=10**9, params={"message_id": 1})
    run(clock, 0.5)
    add(7, kind="news", claim=claim_in("other"))
    assert 7 in [attempt.chat_id for attempt in run(clock, 0.2)]


def test_busy_lines_share_by_their_weights(clock):
    for start, kind in enumerate(["news", "reply", "edit", "tidy"], 1):
        add(*range(1000 * start, 1000 * start + 60), kind=kind, params={"message_id": 1})
    sent = Counter(attempt.message.kind for attempt in run(clock, 2.5)[:60])
    assert sent == {"news": 32, "reply": 16, "edit": 8, "tidy": 4}


def test_a_new_post_does_not_wait_for_the_edits_of_others(clock):
    add(*range(-300, -100), kind="edit")
    run(clock, 0.5)
    add(-7, kind="post")
    assert run(clock, 0.2)[0].chat_id == -7


def test_asking_for_replies_does_not_keep_ones_own_news_waiting(clock):
    add(*range(1000, 1200), 7, kind="news")
    add(7, 7)
    assert [each.message.kind for each in run(clock, 1.5) if each.chat_id == 7] == ["news", "reply"]


def test_of_claiming_and_cancelling_over_and_over_only_the_last_is_told(dibs):
    create_pool("seats", "test", capacity=1)
    ann = dibs.telegram.person(7)
    dibs.say(ann, "/start")
    for text in ["/claim seats", "/cancel seats"] * 10 + ["/claim seats"]:
        dibs.post(ann.say(text, deliver=False))
    dibs.drain()
    (told,) = Message.objects.filter(kind="news", state="sent")
    assert told.claim.state == "granted"
    assert Message.objects.filter(error=rule.SUPERSEDED).count() == 20


def lease_for(clock, seconds):
    leased = []
    for _ in range(seconds * 10):
        leased += pacing.lease(400)
        clock.shift(0.1)
    return leased


def test_when_telegram_hangs_calls_in_flight_count_as_unanswered(clock):
    add(*range(1, 301))
    hanging = lease_for(clock, 4)
    assert 40 <= len(hanging) <= 42
    clock.shift(pacing.LONGEST_BACKOFF)
    (probe,) = lease_for(clock, 1)
    settling.settle([(probe, SENT)])
    assert len(lease_for(clock, 1)) >= 29


def test_when_those_calls_time_out_no_others_take_their_place(clock):
    add(*range(1, 301))
    settling.settle([(each, Outcome(Verdict.UNKNOWN)) for each in lease_for(clock, 2)])
    assert len(lease_for(clock, 2)) == 1
