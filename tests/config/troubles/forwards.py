from bot.beside import queue
from bot.beside.models import Forward
from tests.beside.rig import OtherBot
from tests.config.troubles import skip, trouble


@trouble("forwards_waiting")
def the_other_bot_fails_for_a_minute(dibs, settings, time_machine):
    with OtherBot(dibs, settings) as other:
        other.status = 500
        other.say(dibs.telegram.person(7), "/shop")
        skip(time_machine, 61)
        yield "kept 1 update waiting", "It answered 500.", "drop that"
        other.status = 200
        other.drain()


@trouble("forwards_set_aside")
def the_other_bot_fails_for_a_day(dibs, settings, time_machine):
    with OtherBot(dibs, settings) as other:
        other.status = 500
        other.say(dibs.telegram.person(7), "/shop")
        skip(time_machine, 24 * 3600)
        other.drain()
        yield "set aside 1 update", "Try it again"
        other.status = 200
        queue.try_again(Forward.objects.get())
        other.drain()
