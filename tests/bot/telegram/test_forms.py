import pytest

from bot.telegram import forms
from bot.telegram.markup import parse

PARTS = {"bold", "date_time", "custom_emoji", "copy_text", "url", "style", "keyboard"}
BOT = "https://t.me/SomeBot?start=a"


@pytest.mark.parametrize(
    ("error", "dropped"),
    [
        ("ENTITY_DATE_TOO_LONG", {"date_time"}),
        ("DOCUMENT_INVALID", {"custom_emoji"}),
        ("BUTTON_COPY_TEXT_INVALID", {"copy_text"}),
        ("inline keyboard button URL 'x' is invalid", {"url"}),
        ("invalid button style specified", {"style"}),
        ("REPLY_MARKUP_TOO_LONG", {"copy_text", "url", "style"}),
        ("IMAGE_PROCESS_FAILED", set()),
        ("could not validate the update", {"bold", "date_time", "custom_emoji"}),
    ],
)
def test_the_first_step_drops_what_the_error_names(error, dropped):
    assert forms.next_to_drop(PARTS, f"Bad Request: {error}") == dropped


def test_addresses_and_codes_move_into_the_text_but_no_id_of_a_person():
    text = parse('<a href="https://a.example/x">Terms</a> <a href="tg://user?id=5">Mia</a>')
    text.buttons = [
        {"text": "Open", "url": BOT},
        {"text": "Copy", "copy_text": {"text": "K-1"}},
        {"text": "Claim", "callback_data": "c", "style": "success"},
    ]
    assert forms.without(text.params(), ["text_link", "url", "copy_text", "style"]) == {
        "text": f"Terms Mia\n\nTerms: https://a.example/x\nOpen: {BOT}\nCopy: K-1",
        "reply_markup": {"inline_keyboard": [[{"text": "Claim", "callback_data": "c"}]]},
    }


def test_a_full_caption_makes_room_for_an_address_and_keeps_its_code():
    text = parse("word " * 200 + "<code>K-1 2</code> end")
    text.buttons = [{"text": "Open", "url": BOT}]
    plain = forms.without(text.params() | {"photo": "digest"}, ["url"])
    assert 1000 < len(plain["text"]) <= 1024
    assert plain["text"].endswith(f"… K-1 2 end\n\nOpen: {BOT}")


@pytest.mark.parametrize(
    ("source", "is_off"),
    [
        (f"Claim\n{BOT}", True),
        (f'<a href="tg://user?id=5">Mia</a> <a href="{BOT}">here</a> https://a.example', True),
        ("t.me/SomeBot", True),
        (f"https://a.example\n{BOT}", False),
        ("No link", False),
    ],
)
def test_only_a_link_to_a_bot_loses_its_preview(source, is_off):
    assert ("link_preview_options" in forms.without_bot_preview(parse(source).params())) == is_off
