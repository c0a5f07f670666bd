from datetime import timedelta

import pytest
from django.utils import timezone

from bot import registration
from bot.broadcasts.models import Broadcast
from bot.gates.models import Gate
from bot.identity import bot_id
from bot.models import Attempt, BotProfile, Chore, Message, Pace, SeenUpdate, SupportTexts
from bot.outbox import pacing
from bot.outbox.queue import enqueue_one
from bot.sandbox import Cut, Error
from bot.telegram.client import TelegramError
from config.monitoring.figures import read_figures
from config.monitoring.warnings import find_warnings
from pools.lifecycle import change_pool, create_pool
from pools.models import Event, Holder, Payment
from tests.config.accounts import logged_in, read

pytestmark = pytest.mark.usefixtures("healthy")


def ago(**span):
    return timezone.now() - timedelta(**span)


def keys():
    return [warning.key for warning in find_warnings(read_figures())]


def queued(**fields):
    return enqueue_one(
        Message(**{"chat_id": 7, "kind": "reply", "params": {"text": "Hi"}, **fields})
    )


def telegram_reports(**webhook):
    fields = {"webhook": webhook, "checked_at": timezone.now()}
    BotProfile.objects.update_or_create(pk=bot_id(), defaults=fields)


def seen(count=1, state="handled"):
    SeenUpdate.objects.bulk_create(
        SeenUpdate(bot_id=1, update_id=n, kind="message", state=state) for n in range(count)
    )


def payment(state, **fields):
    payer = Holder.objects.create(key="tg:7")
    return Payment.objects.create(charge_id="c", holder=payer, amount=5, state=state, **fields)


def held_up(trouble, **fields):
    queued()
    Pace.objects.update_or_create(pk=1, defaults={"trouble": trouble, **fields})


def broken_gate():
    Gate.objects.create(chat="@club_chat", problem="The bot is not an admin there.")
    return create_pool("club", "command", capacity=1, required_chat="@club_chat")


def owed_since(moment):
    Event.objects.create(kind="refund_owed", payment=payment("refund_owed"), at=moment)


CAUSES = {
    "no_worker": lambda: Chore.objects.update(ran_at=ago(minutes=2)),
    "chore_failing:prune": lambda: Chore.objects.create(name="prune", due_at=ago(), error="Full"),
    "sending_paused": lambda: pacing.pause_sending("admin:ann"),
    "token_refused": lambda: held_up("unauthorized", trouble_since=ago()),
    "telegram_unreachable": lambda: held_up("unreachable", trouble_since=ago(minutes=2)),
    "flood_wait": lambda: held_up("flooded", trouble_since=ago(), wait_until=ago(minutes=-5)),
    "queue_stalled": lambda: (queued(due_at=ago(hours=1)), Pace(wait_until=ago(days=1)).save()),
    "telegram_unchecked": lambda: BotProfile.objects.create(pk=bot_id(), error="Unauthorized"),
    "webhook_elsewhere": lambda: telegram_reports(url="https://other.example/hook"),
    "webhook_errors": lambda: telegram_reports(last_error_date=ago(minutes=1).timestamp()),
    "webhook_backlog": lambda: (seen(30), telegram_reports(pending_update_count=31)),
    "failed_updates": lambda: seen(state="failed"),
    "unknown_sends": lambda: queued(state="unknown"),
    "gate:@club_chat": broken_gate,
    "refunds_refused": lambda: queued(
        kind="refund", state="failed", payment=payment("refund_owed")
    ),
    "refunds_overdue": lambda: owed_since(ago(hours=2)),
    "foreign_charges": lambda: payment("foreign"),
    "no_support_texts": lambda: create_pool("paid", "command", capacity=1, price_stars=5),
}


def long_queue_that_moves():
    queued(due_at=ago(hours=1))
    Pace(wait_until=ago(days=1)).save()
    sent = queued(state="sent")
    Attempt.objects.create(message=sent, number=1, chat_id=7, started_at=ago(), busy_until=ago())


def paused_broadcast():
    broadcast = Broadcast.objects.create(key="b", state="paused")
    queued(kind="broadcast", broadcast=broadcast, due_at=ago(hours=1))
    Pace(wait_until=ago(days=1)).save()


HARMLESS = {
    "a long queue that moves": long_queue_that_moves,
    "a paused broadcast": paused_broadcast,
    "a short 429": lambda: held_up("flooded", trouble_since=ago(), wait_until=ago(seconds=-5)),
    "a dropped connection": lambda: held_up("unreachable", trouble_since=ago(seconds=5)),
    "an old outage": lambda: Pace(trouble="unreachable", trouble_since=ago(days=1)).save(),
    "an old webhook error": lambda: telegram_reports(last_error_date=ago(hours=1).timestamp()),
    "a backlog that clears": lambda: (seen(31), telegram_reports(pending_update_count=30)),
    "our webhook": lambda: telegram_reports(url="http://localhost:8000/telegram/webhook/"),
    "a closed pool's gate": lambda: change_pool(broken_gate(), "command", closes_at=ago(days=1)),
    "a refund just owed": lambda: owed_since(ago(minutes=1)),
    "an old foreign charge": lambda: payment("foreign", paid_at=ago(days=2)),
    "a blocked bot": lambda: queued(state="failed"),
    "a seller with texts": lambda: (
        CAUSES["no_support_texts"](),
        SupportTexts(pk=1, terms="Terms", paysupport="Write to us").save(),
    ),
}


@pytest.mark.parametrize("key", CAUSES)
def test_each_cause_gives_one_warning_whose_link_works(key):
    assert keys() == []
    CAUSES[key]()
    (warning,) = find_warnings(read_figures())
    assert warning.key == key
    read(logged_in("vic", "Viewer"), warning.path)


@pytest.mark.parametrize("case", HARMLESS)
def test_ordinary_life_gives_no_warning(case):
    HARMLESS[case]()
    assert keys() == []


def test_a_working_bot_has_no_warning_until_a_send_is_cut_off(dibs, telegram):
    create_pool("seats", "command", capacity=2)
    registration.refresh_profile()
    dibs.say(telegram.person(7), "/claim seats")
    assert keys() == []
    telegram.fail("sendMessage", Cut())
    dibs.say(telegram.person(8), "/claim seats")
    assert keys() == ["unknown_sends"]


def test_a_refused_token_ends_when_a_call_gets_through(dibs, telegram):
    telegram.fail("sendMessage", Error(401))
    dibs.say(telegram.person(7), "/help")
    assert keys() == ["token_refused"]
    Pace.objects.update(wait_until=timezone.now())
    dibs.drain()
    assert keys() == []


def test_a_failure_to_ask_telegram_is_one_warning(telegram):
    telegram.fail("getMe", Error(401))
    with pytest.raises(TelegramError):
        registration.refresh_profile()
    Chore.objects.create(name="webhook", due_at=ago(), error="TelegramError")
    assert keys() == ["telegram_unchecked"]


def test_another_programs_secret_stays_out_of_the_warning():
    telegram_reports(url="https://me:hunter2@other.example/hunter2")
    (warning,) = find_warnings(read_figures())
    assert "other.example" in warning.title
    assert "hunter2" not in repr(warning)
