"""A 429 holds back what it is about."""

import pytest

from bot.models import Message
from bot.sandbox import Error

pytestmark = pytest.mark.both


def waiting():
    return set(Message.objects.filter(state="queued").values_list("chat_id", flat=True))


def test_one_chat_waits_alone(dibs, queue, clock):
    dibs.telegram.add_chat(-5)
    dibs.telegram.flood_wait(490, chat_id=-5)
    for chat_id in (-5, -5, 7, 8):
        queue(chat_id)
        dibs.drain()
    assert (waiting(), len(dibs.telegram.calls_to("sendMessage"))) == ({-5}, 3)
    clock.shift(491)
    dibs.drain()
    assert len(dibs.telegram.messages(-5)) == 2


def test_everything_waits_once_a_second_chat_is_told_to(dibs, queue, clock):
    dibs.telegram.flood_wait(2282)
    for chat_id in (7, 8, 9):
        queue(chat_id)
        dibs.drain()
    clock.shift(2270)
    dibs.drain()
    assert len(dibs.telegram.calls_to("sendMessage")) == 2
    clock.shift(14)
    dibs.drain()
    assert waiting() == set()


def test_one_chats_long_wait_does_not_become_everybodys(dibs, queue, clock):
    for chat_id, seconds in ((7, 3), (8, 490)):
        dibs.telegram.fail("sendMessage", Error(429, retry_after=seconds))
        queue(chat_id)
        dibs.drain()
    queue(9)
    clock.shift(4)
    dibs.drain()
    assert waiting() == {8}


def test_a_wait_in_the_cores_own_words_is_waited_out(dibs, queue, clock):
    dibs.telegram.fail("sendMessage", Error(400, "Bad Request: SLOWMODE_WAIT_30"))
    queue(7), queue(8)
    dibs.drain()
    clock.shift(25)
    dibs.drain()
    assert len(waiting()) == 1
    clock.shift(6)
    dibs.drain()
    assert set(Message.objects.values_list("state", flat=True)) == {"sent"}


def test_menus_wait_alone_and_together(dibs, ann, bob, clock):
    dibs.telegram.flood_wait(490, "setMyCommands")
    for person in (ann, bob):
        dibs.say(person, "/language de")
        assert dibs.say(person, "/help")
    assert len(dibs.telegram.calls_to("setMyCommands")) == 1
    clock.shift(491)
    dibs.drain()
    assert ann.menu == bob.menu != []
