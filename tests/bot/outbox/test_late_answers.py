"""Telegram drops an answer that comes after about 15 seconds, and tells nobody."""

import pytest
from django.core.management import call_command

from pools.lifecycle import create_pool


@pytest.fixture
def press(dibs):
    """Presses the post's button, and returns Dibs's answer. A test drops one by ignoring it."""
    create_pool("keys", "test", title="Keys", codes=["K-1"], waitlist=True)
    dibs.telegram.add_chat(-1001, username="news")
    call_command("announce", "keys", "--chat", "@news")
    dibs.drain()
    return lambda person: dibs.press(person, "claim:keys", dibs.telegram.messages(-1001)[0])


def test_a_winner_whom_the_bot_can_write_to_needs_no_answer(dibs, press, ann):
    dibs.say(ann, "/start")
    press(ann)
    assert sum("K-1" in message["text"] for message in ann.messages) == 1


def test_a_stranger_who_won_is_led_to_the_code_at_the_next_press(dibs, press, ann):
    press(ann)
    dibs.post(ann.follow(press(ann)["url"], deliver=False))
    dibs.drain()
    assert sum("K-1" in message["text"] for message in ann.messages) == 1


def test_someone_in_line_learns_their_place_at_the_next_press(dibs, press, ann, bob):
    press(ann)
    dibs.say(bob, "/start")
    press(bob)
    assert "number 1" in press(bob)["text"]
