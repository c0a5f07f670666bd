"""Which refusals amount to "Telegram refuses every message"."""

import pytest

from bot.sandbox import Error
from tests.bot.shop import warnings

NO_CHAT = Error(400, "Bad Request: chat not found")
BAD_TEXT = Error(400, "Bad Request: ENTITIES_TOO_LONG")


@pytest.mark.parametrize(
    ("chats", "error", "warns"),
    [
        ([7, 8], BAD_TEXT, False),
        ([7, 7, 7], BAD_TEXT, True),
        ([7, 7, 7], NO_CHAT, False),
        ([7, 8, 9], NO_CHAT, True),
        ([-5, -5, -5], BAD_TEXT, False),
    ],
)
def test_one_bad_chat_or_message_is_not_every_message(dibs, queue, clock, chats, error, warns):
    dibs.telegram.fail("sendMessage", error, times=len(chats))
    for chat_id in chats:
        queue(chat_id)
    dibs.drain()
    assert ("sends_refused" in warnings()) == warns
    clock.shift(2 * 86400)
    assert "sends_refused" not in warnings()
