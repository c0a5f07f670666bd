"""Edits that take the buttons off an outdated message."""

import pytest
from django.conf import settings

from bot.models import Message
from bot.outbox import pacing, rule
from bot.outbox.queue import enqueue_one
from bot.retention import prune
from bot.sandbox import Cut, Error
from config.deployment.restoring import doubt_messages
from pools.models import Holder
from pools.operating import erase
from tests.support.driver import buttons

KEYBOARD = {"inline_keyboard": [[{"text": "Cancel", "callback_data": "x"}]]}


@pytest.fixture
def card(dibs):
    dibs.say(dibs.telegram.person(7), "/start")
    params = {"text": "A card", "reply_markup": KEYBOARD}
    return enqueue_one(Message(chat_id=7, kind="news", params=params))


def tidy(target=None, **params):
    return enqueue_one(Message(chat_id=7, kind="tidy", target=target, params=params))


def ending(message):
    message.refresh_from_db()
    return message.state, message.error


def has_buttons(dibs):
    return bool(buttons(dibs.telegram.messages(7)[-1]))


def test_it_waits_for_its_target_and_takes_the_id_from_it(dibs, card, clock):
    dibs.telegram.fail("sendMessage", Error(429, retry_after=1))
    edit = tidy(card)
    dibs.drain()
    assert ending(edit) == ("queued", "")
    clock.shift(2)
    assert (dibs.send_once(), has_buttons(dibs)) == (1, True)
    dibs.drain()
    assert (ending(edit), has_buttons(dibs)) == (("sent", ""), False)


def test_it_waits_while_its_target_is_in_flight(card):
    edit = tidy(card)
    assert [attempt.message for attempt in pacing.lease(5)] == [card]
    assert edit not in rule.without_waiting(Message.objects.all())


def test_it_is_cancelled_if_its_target_has_no_id(dibs, card):
    dibs.telegram.fail("sendMessage", Cut())
    edit = tidy(card)
    dibs.drain()
    assert ending(edit) == ("cancelled", rule.NOTHING_TO_EDIT)


def test_it_is_repeated_after_a_lost_answer(dibs, card, clock):
    dibs.drain()
    dibs.telegram.fail("editMessageReplyMarkup", Cut())
    edit = tidy(message_id=dibs.telegram.messages(7)[-1]["message_id"])
    dibs.drain()
    clock.shift(5)
    dibs.drain()
    assert (ending(edit)[0], edit.attempt_number, has_buttons(dibs)) == ("sent", 2, False)


def test_one_that_telegram_refuses_is_cancelled(dibs, card):
    edit = tidy(message_id=999)
    dibs.drain()
    assert ending(edit) == ("cancelled", "Bad Request: message to edit not found")


def test_it_goes_after_replies_and_one_that_hangs_holds_up_no_news(dibs, card, queue):
    dibs.drain()
    first, second, reply = tidy(card), tidy(card), queue(8)
    assert [attempt.message for attempt in pacing.lease(5)] == [reply, first]
    news = queue(7, kind="news")
    assert [attempt.message for attempt in pacing.lease(5)] == [news]
    assert ending(second) == ("queued", "")


def test_pruning_spares_a_target_until_its_tidy_is_over(dibs, card, clock):
    dibs.drain()
    clock.shift(2 * settings.KEEP_MESSAGES)
    edit = tidy(card)
    prune()
    dibs.drain()
    assert (ending(edit)[0], has_buttons(dibs)) == ("sent", False)
    prune()
    assert not Message.objects.exists()


def test_a_restore_repeats_it_unless_its_target_is_in_doubt(dibs, card, queue):
    dibs.drain()
    of_sent, of_doubtful = tidy(card), tidy(queue(7))
    doubt_messages()
    dibs.drain()
    assert [ending(of_sent)[0], ending(of_doubtful)[0]] == ["sent", "cancelled"]


def test_erasure_ends_one_that_waits_to_be_repeated(dibs, card, clock):
    dibs.drain()
    edit = tidy(message_id=dibs.telegram.messages(7)[-1]["message_id"])
    pacing.lease(1)
    erase(Holder.objects.get(), "test")
    clock.shift(80)
    dibs.sweep()
    clock.shift(5)
    dibs.drain()
    assert ending(edit) == ("cancelled", rule.ERASED)
