import pytest
from django.core.exceptions import ValidationError

from pools.chats import Reference, parse_chat

PRIVATE = "-1001234567890"


@pytest.mark.parametrize(
    ("text", "chat", "thread"),
    [
        (" @games ", "@games", 0),
        (PRIVATE, PRIVATE, 0),
        ("https://t.me/games", "@games", 0),
        ("T.me/games/", "@games", 0),
        ("http://www.telegram.me/games?boost#top", "@games", 0),
        ("https://t.me/s/games", "@games", 0),
        ("https://t.me/boost/games", "@games", 0),
        ("games.t.me", "@games", 0),
        ("https://t.me/games/7?single", "@games", 7),
        ("https://t.me/games/7/31", "@games", 7),
        ("https://t.me/games/31?thread=7", "@games", 7),
        ("t.me/c/1234567890", PRIVATE, 0),
        ("t.me/c/1234567890/7", PRIVATE, 7),
        ("t.me/c/1234567890/7/31", PRIVATE, 7),
        ("t.me/c/1234/7", "-1000000001234", 7),
        ("tg://resolve?domain=games", "@games", 0),
        ("tg://privatepost?channel=1234567890&post=31&thread=7", PRIVATE, 7),
    ],
)
def test_a_chat_is_read_from_a_name_an_id_or_a_link(text, chat, thread):
    assert parse_chat(text) == Reference(chat, thread)


@pytest.mark.parametrize(
    "text", ["https://t.me/+AbC-12", "t.me/joinchat/AbC12", "tg://join?invite=AbC12"]
)
def test_an_invite_link_is_refused_as_such(text):
    with pytest.raises(ValidationError, match="invite link"):
        parse_chat(text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "games", "7", "t.me", "t.me/c/x/7", "t.me/games/x", "t.me/games/1/2/3"),
        *("https://example.com/games", "https://t.me.example.com/games", "t.me/addstickers/cats"),
        *("t.me/dibs_bot?start=keys", "t.me/games/" + "9" * 5000, "tg://resolve?phone=1"),
    ],
)
def test_what_names_no_chat_is_refused(text):
    with pytest.raises(ValidationError, match="Give the chat's @username"):
        parse_chat(text)
