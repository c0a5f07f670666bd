"""A world that is kept in a file. tests/config/test_up.py kills a real one."""

import shutil

import pytest

from bot.sandbox import Past, Sandbox
from tests.bot.sandbox.rig import INVOICE, Client, keyboard


def test_the_file_holds_each_change_as_soon_as_it_is_made(tmp_path):
    file, copy = tmp_path / "world.json", tmp_path / "copy.json"
    with Sandbox(file=file) as first, (api := Client(first)).http:
        first.add_chat(-100, username="news")
        ann = first.person(7, "Ann", language_code="de")
        start = ann.say("/start")
        api("getUpdates", offset=start["update_id"] + 1)
        ann.join(-100)
        post = api("sendMessage", chat_id=-100, text="Seats", **keyboard(callback_data="a"))
        invoice = api("sendInvoice", chat_id=7, **INVOICE)
        paid, press = ann.charge(invoice, commission_per_mille=200), ann.tap(post, "Go")
        shutil.copy(file, copy)

    with Sandbox(file=copy) as second, (api := Client(second)).http:
        ann = second.person(7)
        assert (ann.first_name, ann.language_code, ann.messages) == ("Ann", "de", [invoice])
        assert api("getChatMember", chat_id="@news", user_id=7)["status"] == "member"
        assert api("getUpdates") == [paid, press]
        api("answerCallbackQuery", callback_query_id=press["callback_query"]["id"])
        newer = api("sendMessage", chat_id=-100, text="Keys")
        assert second.messages(-100) == [post, newer]
        bob = second.person(8).say("Hi")
        assert bob["update_id"] == press["update_id"] + 1
        assert bob["message"]["message_id"] == paid["message"]["message_id"] + 1
        assert ann.say("Hi")["message"]["message_id"] == bob["message"]["message_id"] + 1
        assert (second.balance, second.transactions) == (20, first.transactions)
        charge = paid["message"]["successful_payment"]["telegram_payment_charge_id"]
        api("refundStarPayment", user_id=7, telegram_payment_charge_id=charge)
        ann.charge(invoice)
        assert second.balance == 25


def test_a_damaged_file_is_left_as_it_is(tmp_path):
    (file := tmp_path / "world.json").write_text('{"chats": [')
    with pytest.raises(ValueError, match="is damaged"):
        Sandbox(file=file)
    assert file.read_text() == '{"chats": ['


def test_nothing_new_gets_an_id_of_the_past(tmp_path):
    past = Past({1001: "Guest"}, [("a", 1001, 25, False), ("b", 1001, 10, True)], 40)
    with Sandbox(file=tmp_path / "world.json", past=past) as first:
        first.furnish()
    with Sandbox(file=tmp_path / "world.json") as sandbox, (api := Client(sandbox)).http:
        assert api.http.post(f"{sandbox.url}/page/act", json={"do": "open"}).json()["id"] == 1002
        for chat in (1001, "@dibs_sandbox"):
            assert api("sendMessage", chat_id=chat, text="Hi")["message_id"] == 41
        api("refundStarPayment", user_id=1001, telegram_payment_charge_id="a")
        refund = {"user_id": 1001, "telegram_payment_charge_id": "b"}
        assert "ALREADY_REFUNDED" in api.refusal("refundStarPayment", **refund)
        assert sandbox.balance == 0
