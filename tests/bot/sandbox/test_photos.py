import pytest

from bot.sandbox import Sandbox
from bot.sandbox.photos import MAX_BYTES
from tests.bot.sandbox.rig import Client, keyboard
from tests.support.conformance import check_update
from tests.support.pictures import picture, png_that_claims

CHANNEL = -1001


@pytest.fixture(autouse=True)
def channel(sandbox):
    sandbox.add_chat(CHANNEL)


def upload(api, content, **fields):
    files = {"photo": ("a.jpg", content)}
    return api.http.post("sendPhoto", data={"chat_id": CHANNEL, **fields}, files=files).json()


def test_an_upload_past_a_limit_is_refused(api):
    for content, fields, reason in [
        (b"", {}, "file must be non-empty"),
        (b"text", {}, "IMAGE_PROCESS_FAILED"),
        (picture().ljust(MAX_BYTES + 1), {}, "too big for a photo"),
        (png_that_claims(5001, 5000), {}, "PHOTO_INVALID_DIMENSIONS"),
        (picture(size=(201, 10)), {}, "PHOTO_INVALID_DIMENSIONS"),
        (picture(), {"caption": "x" * 1025}, "message caption is too long"),
    ]:
        assert reason in upload(api, content, **fields)["description"]
    assert upload(api, picture(size=(200, 10)), caption="😀" * 1024)["ok"]


def test_each_kind_of_message_has_its_own_edit(api):
    photo = upload(api, picture(), caption="Old")["result"]
    to_photo = {"chat_id": CHANNEL, "message_id": photo["message_id"]}
    text = api("sendMessage", chat_id=CHANNEL, text="Hi", **keyboard(callback_data="a"))
    to_text = {"chat_id": CHANNEL, "message_id": text["message_id"]}

    assert "no text in the message" in api.refusal("editMessageText", **to_photo, text="x")
    assert "no caption in the message" in api.refusal("editMessageCaption", **to_text, caption="x")
    assert "not modified" in api.refusal("editMessageCaption", **to_photo, caption="Old")
    assert "caption" not in api("editMessageCaption", **to_photo)
    media = {"type": "photo", "media": photo["photo"][0]["file_id"], "caption": "New"}
    turned = api("editMessageMedia", **to_text, media=media)
    assert (turned["photo"], turned["caption"]) == (photo["photo"], "New")
    assert not turned.keys() & {"text", "reply_markup"}


def test_a_forwarded_photo_keeps_its_caption_and_its_link(sandbox, api):
    link = f"https://t.me/{sandbox.username}?start=keys"
    post = upload(api, picture(), caption=link)["result"]
    ann = sandbox.person(1)
    check_update(update := ann.forward(post))
    assert ann.tap(update["message"], link)["message"]["text"] == "/start keys"


def test_a_file_id_outlasts_a_restart_and_is_one_bots_alone(tmp_path):
    with Sandbox(file=tmp_path / "world.json") as first:
        first.add_chat(CHANNEL)
        file_id = upload(Client(first), picture())["result"]["photo"][-1]["file_id"]
    with Sandbox(file=tmp_path / "world.json") as again:
        post = Client(again)("sendPhoto", chat_id=CHANNEL, photo=file_id)
        assert again.photo_in(post) == picture()
    with Sandbox("77:other", file=tmp_path / "world.json") as other:
        assert "wrong file" in Client(other).refusal("sendPhoto", chat_id=CHANNEL, photo=file_id)
