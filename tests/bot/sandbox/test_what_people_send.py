"""Formatted text, photos and files, as they reach the bot."""

import io

import pytest
from PIL import Image

from bot.sandbox.files import MAX_DOWNLOAD_BYTES
from bot.sandbox.wire import Refusal
from tests.support.conformance import check_update
from tests.support.pictures import picture


def download(sandbox, api, file_id):
    path = api("getFile", file_id=file_id)["file_path"]
    return api.http.get(f"{sandbox.url}/file/bot{sandbox.token}/{path}").content


def test_formatting_comes_with_what_telegram_finds_outside_code(sandbox):
    text = "🎁 Win /start https://example.org/a#b @somebody #keys /mine"
    given = [
        {"type": "bold", "offset": 3, "length": 3},
        {"type": "code", "offset": 54, "length": 5},
    ]
    message = check_update(sandbox.person(7).say(text, entities=given)).message
    assert [(each.type, each.extract_from(text)) for each in message.entities] == [
        ("bold", "Win"),
        ("bot_command", "/start"),
        ("url", "https://example.org/a#b"),
        ("mention", "@somebody"),
        ("hashtag", "#keys"),
        ("code", "/mine"),
    ]
    with pytest.raises(Refusal, match="splits a character"):
        sandbox.person(7).say(text, entities=[{"type": "bold", "offset": 0, "length": 1}])


def test_a_photo_has_true_sizes_and_the_bot_can_send_it_on(sandbox, api):
    photo, bold = picture(size=(1000, 500)), [{"type": "bold", "offset": 0, "length": 2}]
    update = sandbox.person(7).send_photo(photo, "Me", entities=bold, media_group_id="5")
    message = check_update(update).message
    assert (message.media_group_id, update["message"]["caption_entities"]) == ("5", bold)
    assert [size.width for size in message.photo] == [90, 320, 800, 1000]
    for size in message.photo:
        content = download(sandbox, api, size.file_id)
        assert len(content) == size.file_size
        assert Image.open(io.BytesIO(content)).size == (size.width, size.height)
    assert sandbox.photo_in(api("sendPhoto", chat_id=7, photo=message.photo[0].file_id)) == photo


def test_a_document_is_served_up_to_20_mb(sandbox, api):
    ann = sandbox.person(7)
    document = check_update(ann.send_document(b"A\nB", "codes.txt", "Keys")).message.document
    assert (document.file_size, document.mime_type) == (3, "text/plain")
    assert download(sandbox, api, document.file_id) == b"A\nB"
    most, more = (
        ann.send_document(bytes(MAX_DOWNLOAD_BYTES + extra), "a", deliver=False)["message"]
        for extra in (0, 1)
    )
    assert api("getFile", file_id=most["document"]["file_id"])["file_size"] == 20 * 2**20
    refusal = api.refusal("getFile", file_id=more["document"]["file_id"])
    assert refusal == "400 Bad Request: file is too big"
    assert "invalid file_id" in api.refusal("getFile", file_id="document-../world.json")


def test_a_menu_for_one_chat_comes_before_all_others(sandbox, api):
    ann, bob = sandbox.person(7, language_code="de"), sandbox.person(8)
    for_ann = {"scope": {"type": "chat", "chat_id": 7}}
    usual, own = ([{"command": name, "description": name}] for name in ("start", "new"))
    for language in ("", "de"):
        api("setMyCommands", commands=usual, language_code=language)
    api("setMyCommands", commands=own, **for_ann)
    assert (ann.menu, bob.menu, api("getMyCommands", **for_ann)) == (own, usual, own)
    api("deleteMyCommands", **for_ann)
    assert ann.menu == usual
