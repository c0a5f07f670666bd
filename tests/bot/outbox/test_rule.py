"""Whether a message may go is decided when its turn comes, whatever queued it."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot.broadcasts import running, sending
from bot.broadcasts.models import Broadcast
from bot.models import Contact, Message
from bot.outbox import pacing, rule, unknown
from bot.outbox.queue import enqueue
from bot.sandbox import Cut
from pools import operating
from pools.lifecycle import create_pool
from pools.models import Claim, Holder


def holder(chat_id=7):
    return Holder.objects.get(key=Holder.key_of(chat_id))


@pytest.fixture
def keys(dibs):
    return create_pool("keys", "test", codes=["K-1", "K-2", "K-3"])


@pytest.fixture
def winner(dibs, keys):
    person = dibs.telegram.person(7)
    dibs.say(person, "/claim keys")
    return person


def queue_broadcast(**options):
    broadcast = running.save_draft("news", "News", "test", **options)
    running.start(broadcast)
    running.queue_chunk(broadcast)
    return broadcast


CHANGES = {
    sending.STOPPED: lambda: Contact.objects.update(subscribed=False),
    rule.BLOCKED: lambda: Contact.objects.update(blocked=True),
    sending.BANNED: lambda: operating.set_banned(holder(), True, "test"),
    rule.ERASED: lambda: operating.erase(holder(), "test"),
    sending.NO_SLOT: lambda: operating.release(Claim.objects.get(), "test"),
    running.BROADCAST_CANCELLED: lambda: running.cancel(Broadcast.objects.get()),
}


@pytest.mark.parametrize("why", CHANGES)
def test_a_queued_broadcast_is_cancelled_with_the_reason(dibs, keys, winner, why):
    copies = queue_broadcast(pool=keys).messages
    CHANGES[why]()
    dibs.drain()
    assert list(copies.values_list("state", "error")) == [("cancelled", why)]
    assert "News" not in [message["text"] for message in winner.messages]


@pytest.mark.parametrize("resent", ["before the change", "after the change"])
@pytest.mark.parametrize("why", CHANGES)
def test_resend_obeys_the_same_rule(dibs, keys, winner, why, resent):
    dibs.telegram.fail("sendMessage", Cut(accepted=False))
    copies = Message.objects.filter(broadcast=queue_broadcast(pool=keys))
    dibs.send_once()
    if resent == "before the change":
        assert unknown.resend(copies.get(), "admin:ann")
    CHANGES[why]()
    assert not unknown.resend(copies.get(), "admin:ann")
    assert rule.objection(copies.get()) == why
    dibs.drain()
    assert copies.get().state == ("cancelled" if resent == "before the change" else "unknown")
    assert "News" not in [message["text"] for message in winner.messages]


def test_a_resent_copy_waits_while_its_broadcast_is_paused(dibs, winner):
    dibs.telegram.fail("sendMessage", Cut(accepted=False))
    broadcast = queue_broadcast()
    dibs.send_once()
    running.pause(broadcast)
    assert unknown.resend(broadcast.messages.get(), "admin:ann")
    dibs.drain()
    assert broadcast.messages.get().state == "queued"
    running.resume(broadcast)
    dibs.drain()
    assert winner.messages[-1]["text"] == "News"


def test_a_banned_or_unsubscribed_person_still_gets_replies(dibs, winner, queue):
    CHANGES[sending.BANNED]()
    CHANGES[sending.STOPPED]()
    queue(text="An answer")
    dibs.drain()
    assert winner.messages[-1]["text"] == "An answer"


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (operating.replace_code, rule.CODE_REPLACED),
        (operating.release, "It is out of date: the claim is now released."),
    ],
)
def test_a_card_goes_only_while_its_claim_stands_so(dibs, winner, queue, change, why):
    claim = Claim.objects.get()
    card = queue(text="Your code is K-1", claim=claim, drawn_for=claim.standing)
    assert rule.objection(card) == ""
    change(claim, "test")
    dibs.drain()
    card.refresh_from_db()
    assert (card.state, card.error, card.attempt_number) == ("cancelled", why, 0)
    assert claim.messages.latest("pk").state == "sent"


def test_cancelled_rows_use_no_turns_and_few_queries(dibs, settings):
    settings.TELEGRAM_SEND_RATE = 1
    people = Holder.objects.bulk_create(Holder(key=f"tg:{n}") for n in range(1, 402))
    Contact.objects.bulk_create(Contact(holder=p, chat_id=p.telegram_id) for p in people)
    queue_broadcast()
    Contact.objects.exclude(chat_id=401).update(subscribed=False)
    with CaptureQueriesContext(connection) as queries:
        (attempt,) = pacing.lease(10)
    assert attempt.chat_id == 401
    assert Message.objects.filter(error=sending.STOPPED).count() == 400
    assert len(queries) < 35


def test_the_migration_reads_from_the_ledger_what_old_messages_spoke_of(dibs, keys, clock):
    dibs.post(dibs.telegram.person(7).say("/claim keys", deliver=False))
    standings = []
    for change in (operating.replace_code, operating.replace_code, operating.release):
        standings.append(Claim.objects.get().standing)
        clock.shift(timedelta(seconds=1))
        change(Claim.objects.get(), "test")
    news = Message.objects.exclude(claim=None).order_by("pk")
    news.update(drawn_for="", state="unknown")
    enqueue([Message(chat_id=7, kind="reply", params={"text": "Hello"})])
    migration = import_module("bot.migrations.0004_what_messages_speak_of")
    migration.backfill(apps, connection.schema_editor())
    assert [message.drawn_for for message in news] == [*standings, "released"]
    assert Message.objects.latest("pk").drawn_for == ""
