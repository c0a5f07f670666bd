from datetime import timedelta
from unittest.mock import patch

from django.utils import timezone

from bot.outbox import pacing
from config.deployment import background
from pools.concerns import FINDERS, Rank
from tests.config.troubles import run_chores, trouble, work_for


@trouble("no_worker")
def the_worker_stops(time_machine):
    time_machine.move_to(timezone.now() + timedelta(seconds=61))
    yield "No worker is running", "start dibs work"
    background.sweep()


@trouble("chore_failing:prune")
def a_chore_raises():
    with patch("bot.retention.prune", side_effect=OSError("No space left on device")):
        run_chores("prune")
    yield "“prune” fails", "Read its error"
    run_chores("prune")


@trouble("chore_failing:chat alerts", also=("sending_paused",))
def the_bot_is_not_in_the_operators_chat(telegram, settings, time_machine):
    settings.ALERT_CHAT = "-1005"
    pacing.pause_sending("admin:ann")
    work_for(time_machine, 9)
    yield "do not reach the operators' chat", "Check DIBS_ALERT_CHAT"
    telegram.add_chat(-1005, "supergroup")
    work_for(time_machine, 12)
    pacing.resume_sending()


@trouble("check_failing:the_weather")
def a_check_has_a_bug():
    def _the_weather(figures):
        raise ZeroDivisionError

    with patch.dict(FINDERS, {_the_weather: Rank.MONEY}):
        yield "“the weather” fails", "traceback of a ZeroDivisionError"
