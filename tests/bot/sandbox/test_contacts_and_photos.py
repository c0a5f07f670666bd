"""Keyboards that stand in for a person's own, and the contacts and photos that people send."""

from playwright.sync_api import expect

from tests.support.conformance import check_update
from tests.support.pictures import picture

KEYS = [[{"text": "Share", "request_contact": True}], [{"text": "Skip"}]]
ASKING = {"text": "Your phone?", "reply_markup": {"keyboard": KEYS}}


def test_a_reply_keyboard_stays_until_it_is_removed(sandbox, api):
    ann = sandbox.person(7, started=True)
    question = api("sendMessage", chat_id=7, **ASKING)
    assert "reply_markup" not in question
    assert check_update(ann.press_reply_button("Share")).message.contact.user_id == 7
    assert ann.press_reply_button("Skip")["message"]["text"] == "Skip"
    edit = {"chat_id": 7, "message_id": question["message_id"]}
    assert "can't be edited" in api.refusal("editMessageText", **edit, text="Other")
    api("sendMessage", chat_id=7, text="Thanks", reply_markup={"remove_keyboard": True})
    assert ann.reply_buttons == []


def test_where_a_reply_keyboard_is_refused(sandbox, api):
    sandbox.person(7, started=True)
    sandbox.add_chat(-1, "group")
    sandbox.add_chat(-100)
    assert "private chats only" in api.refusal("sendMessage", chat_id=-1, **ASKING)
    assert "inline keyboard expected" in api.refusal("sendMessage", chat_id=-100, **ASKING)
    edit = {"chat_id": 7, "message_id": api("sendMessage", chat_id=7, text="Hi")["message_id"]}
    assert "inline keyboard expected" in api.refusal("editMessageText", **edit, **ASKING)
    sandbox.refuse_buttons()
    assert api.post("sendMessage", chat_id=7, **ASKING).status_code == 400


def test_a_persons_photo_is_fetched_with_the_token(sandbox, api):
    sizes = check_update(sandbox.person(7).send_photo(picture(), "Me")).message.photo
    path = api("getFile", file_id=sizes[-1].file_id)["file_path"]
    assert api.http.get(f"{sandbox.url}/file/bot{sandbox.token}/{path}").content == picture()
    assert api.http.get(f"{sandbox.url}/file/bot1:other/{path}").status_code == 404
    assert "invalid file_id" in api.refusal("getFile", file_id="unknown")


def test_the_page_sends_both(sandbox, api, page):
    sandbox.person(7, "Ann", started=True)
    api("sendMessage", chat_id=7, **ASKING)
    page.goto(sandbox.url)
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("log")).to_contain_text("Ann · 15550000007")
    file = {"name": "me.jpg", "mimeType": "image/jpeg", "buffer": picture()}
    page.get_by_label("Send a photo").set_input_files(file)
    expect(page.get_by_role("img", name="Photo")).to_be_visible()
