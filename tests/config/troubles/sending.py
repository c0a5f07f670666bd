from bot.models import Message, Pace
from bot.outbox import pacing, unknown
from bot.outbox.queue import enqueue
from bot.sandbox import Cut, Error
from tests.config.troubles import ago, skip, trouble


@trouble("sending_paused")
def an_operator_pauses_sending():
    pacing.pause_sending("admin:ann")
    yield "paused, by admin:ann", "Resume sending"
    pacing.resume_sending()


@trouble("token_refused")
def the_token_is_revoked(dibs, telegram):
    telegram.fail("sendMessage", Error(401))
    dibs.say(telegram.person(7), "/help")
    yield "refuses the bot's token", "@BotFather"
    Pace.objects.update(wait_until=ago())
    dibs.drain()


@trouble("telegram_unreachable")
def the_network_is_down(dibs, telegram, time_machine):
    telegram.refuse_connections()
    for _ in range(2):
        # The first call may still find a connection that was open.
        dibs.say(telegram.person(7), "/help")
        Message.objects.filter(state="unknown").delete()
    skip(time_machine, 61)
    yield "cannot be reached", "Check the network"
    telegram.accept_connections()
    dibs.drain()


@trouble("flood_wait")
def telegram_asks_for_a_long_wait(dibs, telegram, time_machine):
    telegram.fail("sendMessage", Error(429, retry_after=30))
    dibs.say(telegram.person(7), "/help")
    yield "slow down", "lower TELEGRAM_SEND_RATE"
    skip(time_machine, 91)
    dibs.drain()


@trouble("queue_stalled")
def the_sender_hangs_while_the_sweeps_go_on(dibs, telegram, time_machine):
    dibs.say(telegram.person(7), "/help")
    dibs.post(telegram.person(8).say("/help", deliver=False))
    skip(time_machine, 125)
    yield "not moving", "restart it"
    dibs.drain()


@trouble("news_late")
def a_call_off_has_more_news_than_the_rate_carries(dibs, telegram, settings, time_machine):
    for chat_id in range(7, 10):
        telegram.person(chat_id, started=True)
        enqueue([Message(chat_id=chat_id, kind="news", params={"text": "Called off"})])
    skip(time_machine, 61)
    rate, settings.TELEGRAM_SEND_RATE = settings.TELEGRAM_SEND_RATE, 1
    dibs.send_once()
    yield "over a minute late: 2 messages", "Nothing is lost"
    settings.TELEGRAM_SEND_RATE = rate
    skip(time_machine, 2)
    dibs.drain()


@trouble("unknown_sends")
def a_send_is_cut_off(dibs, telegram):
    telegram.fail("sendMessage", Cut())
    dibs.say(telegram.person(7), "/help")
    yield "1 message may or may not have arrived", "give it up"
    unknown.give_up(Message.objects.get(state="unknown"), "admin:ann")
