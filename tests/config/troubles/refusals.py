from django.core.management import call_command

from bot import changeover
from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from bot.models import Message, SupportTexts
from bot.outbox import failures, plainer, unknown
from bot.outbox.queue import enqueue_one
from bot.sandbox import Error, Sandbox
from pools.lifecycle import create_pool
from pools.models import Claim
from pools.operating import release
from tests.config.troubles import skip, trouble


def start_broadcast(dibs, people, **options):
    for user_id in people:
        dibs.say(dibs.telegram.person(user_id), "/start")
    broadcast = running.save_draft("news", "News", "test", **options)
    running.start(broadcast)
    return broadcast


@trouble("sends_refused")
def every_send_gets_a_400(dibs, telegram):
    telegram.fail("sendMessage", Error(400, "Bad Request: BUTTON_URL_INVALID"), times=3)
    for user_id in (7, 8, 9):
        dibs.say(telegram.person(user_id), "/help")
    yield "BUTTON_URL_INVALID", "check the links of the pool", "resend"
    unknown.resend(Message.objects.earliest("pk"), "admin:ann")
    dibs.drain()


@trouble("broadcast_failed:news")
def a_broadcast_reaches_nobody(dibs, telegram):
    start_broadcast(dibs, [7, 8])
    telegram.fail("sendMessage", Error(400, "Bad Request: ENTITIES_TOO_LONG"), times=2)
    dibs.drain()
    yield "ENTITIES_TOO_LONG", "Retry"
    running.retry(Broadcast.objects.get())
    dibs.drain()


@trouble("paid_refused:news")
def the_bot_may_not_pay_for_speed(dibs, telegram):
    telegram.paid_broadcasts = False
    start_broadcast(dibs, [7], paid=True)
    dibs.sweep()
    dibs.send_once()
    yield "FLOODSKIP_NOT_ALLOWED", "free rate", "@BotFather"
    dibs.drain()


@trouble(f"chore_failing:{failures.SHOWN_AS}")
def one_message_cannot_be_made_into_a_call(dibs, monkeypatch):
    monkeypatch.setattr(failures, "SHOWN_FOR", 0 * failures.SHOWN_FOR)
    enqueue_one(Message(chat_id=7, kind="reply", params=["no mapping"]))
    dibs.drain()
    yield (failures.SHOWN_AS,)
    unknown.give_up(Message.objects.get(), "admin:ann")
    dibs.drain()


@trouble("another_bot")
def the_token_is_another_bots(dibs, telegram, settings):
    dibs.post(telegram.person(7).say("/help", deliver=False))
    with Sandbox("5151:another-token") as new:
        settings.TELEGRAM_API_URL, settings.TELEGRAM_BOT_TOKEN = new.url, new.token
        dibs.drain()
        yield f"no longer that of @{telegram.username}", "Held back: 1 message", "dibs changebot"
        call_command("changebot", "--drop")


@trouble("another_bots_refunds")
def the_old_bot_owes_a_refund(dibs, telegram, settings):
    create_pool("gig", "test", capacity=1, price_stars=5)
    SupportTexts(pk=1, terms="Terms", paysupport="Support").save()
    buyer = telegram.person(7)
    dibs.post(buyer.charge(dibs.say(buyer, "/claim gig")[0], deliver=False))
    dibs.drain()
    settings.TELEGRAM_BOT_TOKEN = "5151:another-token"
    changeover.drop()
    release(Claim.objects.get(), "test")
    yield "only by the bot that took the money", "dibs changebot --refund"
    settings.TELEGRAM_BOT_TOKEN = telegram.token
    call_command("changebot", "--refund")
    settings.TELEGRAM_BOT_TOKEN = "5151:another-token"


@trouble("sent_plainer")
def telegram_refuses_every_entity(dibs, telegram, time_machine):
    create_pool("keys", "test", codes=["K-1"])
    telegram.refuse_entities(words="Bad Request: NEW_LIMIT")
    dibs.say(telegram.person(7), "/claim keys")
    yield "NEW_LIMIT", "without formatting", "doctor --live"
    skip(time_machine, plainer.SHOWN_FOR.total_seconds() + 1)


@trouble("news_failed")
def a_winners_card_is_refused(dibs, telegram):
    create_pool("keys", "test", codes=["K-1"])
    telegram.fail("sendMessage", Error(400, "Bad Request: chat not found"))
    dibs.say(telegram.person(7), "/claim keys")
    yield "did not reach its holder", "chat not found", "Resend"
    unknown.resend(Message.objects.get(), "admin:ann")
    dibs.drain()
