from bot.models import Pace
from bot.outbox import pacing
from bot.sandbox import Error
from tests.config.troubles import ago, trouble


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
