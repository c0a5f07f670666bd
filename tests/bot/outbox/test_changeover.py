"""The token is replaced by another bot's."""

import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from bot import changeover
from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from bot.models import Contact, Message
from bot.outbox import rule, unknown
from bot.outbox.queue import enqueue_one
from bot.posts import publishing
from bot.posts.models import Post
from bot.posts.status import Status, status_of
from bot.sandbox import Cut, Error, Sandbox
from pools.lifecycle import create_pool
from pools.models import Claim, Payment
from pools.operating import grant, release
from tests.bot.shop import payment_states
from tests.config.accounts import logged_in, read, told

QUEUE = "/admin/bot/message/"


@pytest.fixture
def new():
    with Sandbox("5151:another-token") as sandbox:
        yield sandbox


@pytest.fixture
def use(settings):
    def switch(sandbox):
        settings.TELEGRAM_API_URL, settings.TELEGRAM_BOT_TOKEN = sandbox.url, sandbox.token

    return switch


@pytest.fixture
def held(dibs, new, use):
    """The old bot owed 7 and 8 a win and a broadcast. Since then 7 has started the new bot."""
    create_pool("seats", "test", capacity=5, title="Seats")
    for user_id in (7, 8):
        dibs.post(dibs.telegram.person(user_id).say("/claim seats", deliver=False))
    running.start(running.save_draft("news", "News", "test"))
    dibs.sweep()
    use(new)
    assert len(dibs.say(new.person(7), "/start")) == 1


def changebot(*flags):
    call_command("changebot", *flags, stdout=(output := io.StringIO()))
    return output.getvalue()


def chats_written_to(sandbox):
    return sorted(call.params["chat_id"] for call in sandbox.calls_to("sendMessage"))


def test_nothing_goes_unasked_and_the_old_token_brings_it_all_back(dibs, new, use, held):
    assert (chats_written_to(new), chats_written_to(dibs.telegram)) == ([7], [])
    assert "messages, 4; broadcasts, 1" in changebot()
    use(dibs.telegram)
    dibs.drain()
    assert chats_written_to(dibs.telegram) == [7, 7, 8, 8]


def test_held_news_does_not_hold_up_the_new_bots_card(dibs, new, held):
    (card,) = dibs.say(new.person(7), "/mine")
    assert "Seats" in card["text"]


def test_dropping_sends_nothing(dibs, new, held):
    assert changebot("--drop") == "Messages dropped: 4.\n"
    dibs.drain()
    assert (chats_written_to(new), Broadcast.objects.get().state) == ([7], "cancelled")
    assert changebot("--send") == "Nothing waits for a decision.\n"


def test_handing_over_reaches_only_those_who_started_the_new_bot(dibs, new, held):
    ann = logged_in("ann", "Operator")
    assert "Send through the new bot" in read(ann, QUEUE)
    decide = (f"{QUEUE}changeover/", {"leftovers": "send"})
    assert logged_in("vic", "Viewer").post(*decide).status_code == 403
    assert "will send: 2. Dropped, as out of its reach: 2" in told(ann.post(*decide))
    assert "Nothing waits" in told(ann.post(*decide))
    dibs.drain()
    assert chats_written_to(new) == [7, 7, 7]
    assert {message.error for message in Message.objects.filter(chat_id=8)} == {
        changeover.NOT_STARTED
    }
    assert "Send through the new bot" not in read(ann, QUEUE)


def test_the_old_bots_people_count_as_never_having_started(dibs, new, held):
    changebot("--drop")
    claim = grant(create_pool("keys", "test", codes=["K-1"]), "tg:8", "test")
    assert not claim.messages.exists()
    assert not Claim.objects.get(pk=claim.pk).collected_at
    assert [contact.chat_id for contact in running.recipients(None)] == [7]


def test_the_old_bots_messages_are_neither_resent_nor_edited(dibs, new, use, queue, clock):
    dibs.telegram.fail("sendMessage", Cut())
    doubtful = queue(7)
    dibs.drain()
    card, pool = queue(7), create_pool("seats", "test", capacity=5)
    dibs.telegram.add_chat(-1001234)
    publishing.announce(pool, -1001234, "test")
    dibs.drain()
    use(new)
    doubtful.refresh_from_db()
    assert not unknown.resend(doubtful, "test")
    assert rule.objection(doubtful) == rule.ANOTHER_BOT
    enqueue_one(Message(chat_id=7, kind="tidy", target=card))
    grant(pool, "tg:9", "test")
    clock.shift(10)
    dibs.drain()
    assert new.calls == []

    assert status_of(Post.objects.get()) == Status.ANOTHER_BOT
    new.add_chat(-1001234)
    publishing.post_again(Post.objects.get(), "test")
    dibs.drain()
    assert (status_of(Post.objects.get()), len(new.messages(-1001234))) == (Status.LIVE, 1)


@pytest.fixture
def owed(shop, dibs, ann, new, use):
    shop.pay(ann, shop.invoice(ann))
    dibs.drain()
    use(new)
    release(Claim.objects.get(), "test")
    assert "only another bot can make: 1" in changebot("--drop")
    dibs.drain()
    assert (payment_states(), new.calls_to("refundStarPayment")) == (["refund_owed"], [])


def test_a_refund_goes_when_its_bot_is_back(shop, dibs, use, owed):
    use(dibs.telegram)
    dibs.drain()
    assert payment_states() == ["refunded"]


def test_the_old_token_can_be_lent_for_its_refunds_alone(shop, dibs, use, owed):
    assert changebot("--refund") == "Refunds made: 0.\n"
    use(dibs.telegram)
    before = len(dibs.telegram.calls)
    dibs.telegram.fail("refundStarPayment", Error(400, "Bad Request: BALANCE_TOO_LOW"))
    with pytest.raises(CommandError, match="BALANCE_TOO_LOW"):
        changebot("--refund")
    assert [changebot("--refund") for _ in "12"] == ["Refunds made: 1.\n", "Refunds made: 0.\n"]
    assert [call.method for call in dibs.telegram.calls[before:]] == ["refundStarPayment"] * 2
    assert (payment_states(), Message.objects.get(kind="refund").state) == (["refunded"], "sent")


def test_a_new_token_of_the_same_bot_changes_nothing(dibs, settings):
    dibs.post(dibs.telegram.person(7).say("/start", deliver=False))
    settings.TELEGRAM_BOT_TOKEN = f"{dibs.telegram.bot_id}:rotated"
    assert changeover.leftovers() is None


def test_the_migration_gives_old_rows_the_bot_last_heard_from(shop, dibs, ann):
    shop.pay(ann, shop.invoice(ann))
    Broadcast.objects.create(key="lost", state="done", totals={"sent": 0, "failed": 3})
    Broadcast.objects.create(key="partly", state="done", totals={"sent": 1, "failed": 3})
    models = (Message, Contact, Broadcast, Payment)
    for model in models:
        model.objects.update(bot_id=0)
    import_module("bot.migrations.0008_fill_bots_and_outcomes").fill(
        apps, connection.schema_editor()
    )
    assert {row.bot_id for model in models for row in model.objects.all()} == {dibs.telegram.bot_id}
    assert dict(Broadcast.objects.values_list("key", "state")) == {
        "lost": "failed",
        "partly": "done",
    }
