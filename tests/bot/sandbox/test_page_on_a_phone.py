"""What an operator needs of the chat page, at a phone's width."""

import pytest
from playwright.sync_api import expect

from bot.sandbox.entities import covered
from bot.sandbox.markers import parse
from tests.bot.sandbox.rig import keyboard
from tests.journeys.app import PHONE, App
from tests.support.conformance import check_update
from tests.support.pictures import picture

ANN = 1002
ADD = "https://t.me/DibsSandboxBot?startchannel&admin=post_messages"
RIGHTS = {f"{whose}_administrator_rights": {"can_post_messages": True} for whose in ("user", "bot")}
PICK = {"text": "Pick", "request_chat": {"request_id": 1, "chat_is_channel": True, **RIGHTS}}


@pytest.mark.parametrize(
    ("typed", "text", "styles"),
    [
        ("🎁 **a __b__** ~~c~~", "🎁 a b c", {"bold": "a b", "italic": "b", "strikethrough": "c"}),
        ("||[a](https://b.example)||", "a", {"spoiler": "a", "text_link": "a"}),
        ("`**a**` ```\nb\nc\n```", "**a** b\nc", {"code": "**a**", "pre": "b\nc"}),
        ("2 ** 3, a__b__c, [a](b) https://a.example/__b__/", None, {}),
    ],
)
def test_markers_become_entities(typed, text, styles):
    shown, entities = parse(typed)
    assert shown == (text or typed)
    assert {each["type"]: covered(shown, each) for each in entities} == styles


@pytest.mark.long
def test_an_operator_on_a_phone(page, sandbox, api):
    def newest():
        return check_update(sandbox.recent_updates[-1])

    app = App(page, sandbox, "en", phone=True)
    api("setMyCommands", commands=[{"command": "new", "description": "Make a pool"}])
    app.become("Ann", "ann_gives")
    app.use_menu("/new")
    assert (newest().message.text, newest().message.from_user.username) == ("/new", "ann_gives")
    app.send_photo(picture(size=(640, 360)), "**Win** a key\nToday")
    assert newest().message.html_text == "<b>Win</b> a key\nToday"
    app.send_file(b"A\nB", "codes.txt")
    assert newest().message.document.file_name == "codes.txt"

    app.create_channel("Ann's news", "anns_news")
    app.add_bot()
    app.open_chat("Dibs")
    api("sendMessage", chat_id=ANN, text="Add me", **keyboard(url=ADD))
    app.press("Go", under="Add me")
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_text(
        ["Ann's news", "New channel", "Cancel"]
    )
    app.pick_new_channel("Second")
    assert newest().my_chat_member.chat.title == "Second"
    api("sendMessage", chat_id=ANN, text="Which?", reply_markup={"keyboard": [[PICK]]})
    app.click("Pick")
    app.pick("Ann's news")
    assert newest().message.chat_shared.chat_id == api("getChat", chat_id="@anns_news")["id"]
    expect(page.get_by_role("button", name="Send", exact=True)).to_be_in_viewport(ratio=1)
    app.reply("Which?", "That one")
    assert newest().message.reply_to_message.text == "Which?"
    api(
        "sendMessage",
        chat_id=ANN,
        text="Log in",
        **keyboard(text="Admin", url=f"{sandbox.url}/?login"),
    )
    assert app.open_link("Admin").url == f"{sandbox.url}/?login"

    api("sendMessage", chat_id="@anns_news", text="Keys", **keyboard(callback_data="enter"))
    app.become("Bob")
    app.open_chat("Ann's news")
    app.join()
    expect(page.get_by_role("button", name="Remove bot")).to_have_count(0)
    app.press("Go")
    assert newest().callback_query.from_user.first_name == "Bob"
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
