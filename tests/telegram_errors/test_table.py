"""The table covers what Dibs calls, its impossible errors are so, and the sandbox has the rest."""

import json

import pytest

from bot.sandbox import Sandbox
from tests.bot.sandbox.rig import INVOICE, Client, keyboard
from tests.support.api_methods import methods_that_dibs_calls, words_in_source
from tests.support.pictures import picture
from tests.telegram_errors import table
from tests.telegram_errors.table import CHANNEL, ENFORCED, FORUM, GROUP, IMPOSSIBLE, PERSON

FILE_PARAMETERS = {"sendPhoto": "photo", "sendDocument": "document"}


def test_every_method_that_dibs_calls_has_its_rows():
    assert methods_that_dibs_calls() == table.ALL
    for row in (*IMPOSSIBLE, *ENFORCED, *table.HANDLED):
        assert row.methods <= table.ALL


def test_dibs_has_nothing_that_an_impossible_error_needs():
    for row in IMPOSSIBLE:
        assert words_in_source().isdisjoint(row.needs.split()), row.why


@pytest.mark.parametrize("row", ENFORCED, ids=lambda row: row.names.split()[0])
def test_the_sandbox_refuses(row, unchecked_calls):
    for method in sorted(row.methods):
        with Sandbox() as sandbox, (api := Client(sandbox)).http:
            sandbox.person(PERSON, started=True)
            sandbox.add_chat(GROUP, "group", bot_is_admin=False)
            sandbox.add_chat(FORUM, "forum")
            sandbox.add_chat(CHANNEL)
            params = right_call(sandbox, api, method, row.chat)
            if row.after:
                row.after(sandbox)
            assert row.says in call(api, method, params | row.change).get("description", ""), method
    unchecked_calls.clear()


def right_call(sandbox, api, method, chat):
    """Its `text`, `entities` and `file` stand for whatever the method calls them."""
    params = {"chat_id": chat}
    if method in table.EDITS | {"deleteMessage"}:
        before = {"chat_id": chat, "text": "Before"}
        if method in table.CAPTIONS:
            sent = call(api, "sendPhoto", before | {"file": picture()})
        else:
            sent = call(api, "sendMessage", before)
        params["message_id"] = sent["result"]["message_id"]
    if method in table.FORMATTED:
        return params | {"text": "After"} | ({"file": picture()} if method in table.FILES else {})
    if method in ("answerPreCheckoutQuery", "refundStarPayment"):
        invoice, payer = api("sendInvoice", **params, **INVOICE), sandbox.person(PERSON)
        checkout = payer.checkout(invoice)["pre_checkout_query"]["id"]
        payer.charge(invoice)
        charge = {"user_id": PERSON, "telegram_payment_charge_id": sandbox.transactions[0]["id"]}
        return charge | {"pre_checkout_query_id": checkout, "ok": True}
    if method == "answerCallbackQuery":
        return {"callback_query_id": sandbox.person(PERSON).press("a")["callback_query"]["id"]}
    own = {
        "sendInvoice": INVOICE,
        "editMessageReplyMarkup": keyboard(callback_data="a"),
        "getChatMember": {"user_id": PERSON},
        "getUserChatBoosts": {"user_id": PERSON},
        "setMyCommands": {"commands": []},
    }
    return params | own.get(method, {})


def call(api, method, params):
    params = dict(params)
    file = params.pop("file", None)
    files = {"upload": file} if isinstance(file, bytes) else {}
    source = "attach://upload" if files else file
    if method in table.CAPTIONS:
        content = {"caption": params.pop("text"), "caption_entities": params.pop("entities", [])}
        if method == "editMessageMedia":
            content = {"media": content | {"type": "photo", "media": source}}
        elif method in FILE_PARAMETERS:
            content[FILE_PARAMETERS[method]] = source
        params |= content
    if not files:
        return api.post(method, **params).json()
    form = {
        key: each if isinstance(each, str) else json.dumps(each) for key, each in params.items()
    }
    return api.http.post(method, data=form, files=files).json()
