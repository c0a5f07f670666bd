"""Writers in different threads stand for the writers of different server processes."""

import json
import random
import threading
from datetime import timedelta
from functools import partial

import pytest
from django.db import transaction
from django.utils import timezone

from bot.inbox import recording
from bot.inbox.recording import Incoming, Seen, record
from bot.models import Message, SeenUpdate
from bot.outbox.queue import enqueue
from bot.telegram.updates import parse_update
from pools.audit import audit
from pools.books import open_books
from pools.lifecycle import create_pool
from pools.models import Claim
from pools.operating import release
from tests.support.load import channel_press, command


def commit(*updates):
    batch = [Incoming(parse_update(json.dumps(update).encode())) for update in updates]
    for incoming in batch:
        incoming.read()
    return record(batch)


@pytest.fixture
def keeps_every_reply(monkeypatch):
    """Without this a second guard, which drops a reply whose twin waits, would hide the first."""
    monkeypatch.setattr("bot.inbox.recording.enqueue_replies", enqueue)


def test_one_update_in_many_transactions_takes_effect_once(race, keeps_every_reply):
    race(*[partial(commit, command(1, 7, "/help"))] * 5)
    assert Message.objects.count() == 1
    assert SeenUpdate.objects.get().redeliveries == 4


@pytest.mark.postgresql
def test_twin_that_asks_before_inserting_takes_effect_many_times(
    race, keeps_every_reply, monkeypatch
):
    all_have_asked, mark_seen = threading.Barrier(5, timeout=30), recording.mark_seen

    def ask_then_insert(batch, state):
        is_new = not SeenUpdate.objects.filter(update_id=1).exists()
        all_have_asked.wait()
        return {1: Seen(mark_seen(batch, state)[1].row_id, is_new, None)}

    monkeypatch.setattr(recording, "mark_seen", ask_then_insert)
    race(*[partial(commit, command(1, 7, "/help"))] * 5)
    assert Message.objects.count() == 5


def test_racing_starts_greet_once(race):
    race(*(partial(commit, command(n, 7, "/start", message_id=n)) for n in range(1, 8)))
    texts = [message.params["text"] for message in Message.objects.all()]
    assert sum(text.startswith("Hello") for text in texts) == 1


def test_racing_copies_of_a_press_all_get_the_one_answer(race, telegram):
    create_pool("keys", "test", capacity=1)
    recording.own_username()
    answers = race(*[partial(commit, channel_press(1, 7, "keys"))] * 7)
    assert answers[0][0]["url"].endswith("?start=keys")
    assert answers == [answers[0]] * 7


def test_batches_over_the_same_people_and_pools_never_deadlock(race):
    """`record` does not retry, so a deadlock would raise here."""
    for slug in "abc":
        create_pool(slug, "test", capacity=4, waitlist=True, offer_seconds=60 * (slug == "c"))
    dice = random.Random(1)
    verbs = ["/claim", "/claim", "/cancel", "/mine"]
    updates = [
        command(n, dice.randint(1, 25), f"{dice.choice(verbs)} {dice.choice('abc')}", message_id=n)
        for n in range(1, 301)
    ]
    race(*(partial(commit, *dice.sample(updates, dice.randint(1, 12))) for _ in range(70)))
    assert Claim.objects.filter(state="released").exists()
    assert not audit()


@pytest.mark.postgresql
def test_a_pool_locked_for_an_import_before_its_opening_holds_up_nobody(race):
    later = create_pool("later", "test", capacity=1, opens_at=timezone.now() + timedelta(1))
    create_pool("now", "test", capacity=1)
    locked, served = threading.Event(), threading.Event()

    def hold_the_lock():
        with open_books(later.pk, "test"):
            locked.set()
            return served.wait(5)

    def claim_in_both():
        locked.wait(30)
        commit(command(1, 7, "/claim later"), command(2, 8, "/claim now"))
        served.set()

    assert race(hold_the_lock, claim_in_both)[0]


@pytest.mark.postgresql
def test_a_promotion_that_races_with_a_first_start_is_shown(race, telegram):
    create_pool("keys", "test", capacity=1, waitlist=True)
    commit(channel_press(1, 7, "keys"), channel_press(2, 8, "keys"))
    promoted, started = threading.Event(), threading.Event()

    def release_slowly():
        with transaction.atomic():
            release(Claim.objects.get(state="granted"), "test")
            promoted.set()
            # The /start gets this long to read the claim as it was, unless it waits for the lock.
            started.wait(1)

    def start():
        promoted.wait(30)
        commit(command(3, 8, "/start keys"))
        started.set()

    race(release_slowly, start)
    assert "is yours" in Message.objects.get(chat_id=8).params["text"]
