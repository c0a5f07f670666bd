import pytest

from tests.bot.sandbox.rig import INVOICE, keyboard
from tests.support.conformance import check_update

JSON = {"Content-Type": "application/json"}


def bold(offset, length):
    return {"text": "🎟a", "entities": [{"type": "bold", "offset": offset, "length": length}]}


def test_wrong_token_method_and_body(sandbox, api):
    assert api.http.post(f"{sandbox.url}/bot4242:wrong/getMe").status_code == 401
    assert api.refusal("sendPigeon") == "404 Not Found: method not found"
    for body in (b"{", b"[]", b'{"text": "\xff"}', b'{"text": "\\ud800"}'):
        response = api.http.post("sendMessage", content=body, headers=JSON)
        assert "can't parse parameters" in response.json()["description"]
    assert not any(call.accepted for call in sandbox.calls)


def test_who_can_be_written_to(sandbox, api):
    message = {"chat_id": 7, "text": "Hi"}
    assert api.refusal("sendMessage", **message) == "400 Bad Request: chat not found"
    person = sandbox.person(7)
    assert "403 Forbidden: bot can't initiate" in api.refusal("sendMessage", **message)
    person.say("/start", deliver=False)
    first = api("sendMessage", **message)
    check_update(person.block())
    assert "403 Forbidden: bot was blocked" in api.refusal("sendMessage", **message)
    check_update(person.unblock())
    second = api("sendMessage", **message)
    assert person.messages == [first, second]


@pytest.mark.parametrize(
    ("method", "fits", "too_much"),
    [
        ("sendMessage", {"text": "🎟" * 4096}, {"text": "a" * 4097}),
        ("sendMessage", {"text": "."}, {"text": " \n"}),
        ("sendMessage", {}, {"parse_mode": "HTML"}),
        ("sendMessage", bold(2, 1), bold(2, 2)),
        ("sendMessage", bold(0, 2), bold(0, 1)),
        ("sendMessage", keyboard(callback_data="é" * 32), keyboard(callback_data="é" * 33)),
        ("sendMessage", keyboard(url="https://t.me/a"), keyboard(url="javascript:go()")),
        ("sendMessage", keyboard(copy_text={"text": "a"}), keyboard(copy_text={"text": "a" * 257})),
        ("sendMessage", {"link_preview_options": {"is_disabled": True}}, keyboard()),
        ("sendMessage", {}, keyboard(pay=True)),
        ("sendMessage", {}, {"reply_parameters": {"message_id": 99}}),
        ("sendInvoice", {"title": "a" * 32}, {"title": "a" * 33}),
        ("sendInvoice", {"description": "a" * 255}, {"description": "a" * 256}),
        ("sendInvoice", {"payload": "é" * 64}, {"payload": "é" * 65}),
        ("sendInvoice", keyboard(pay=True), keyboard(callback_data="a")),
        ("sendInvoice", {}, {"prices": INVOICE["prices"] * 2}),
    ],
)
def test_limits(sandbox, api, method, fits, too_much):
    person = sandbox.person(7, started=True)
    base = {"chat_id": 7, **(INVOICE if method == "sendInvoice" else {"text": "Hi"})}
    assert api.refusal(method, **base | too_much).startswith("400 Bad Request: ")
    sent = api(method, **base | fits)
    assert person.messages == [sent]


def test_edits(sandbox, api):
    person = sandbox.person(7)
    theirs = person.say("Hi")["message"]["message_id"]
    ours = api("sendMessage", chat_id=7, text="A", **keyboard(callback_data="a"))["message_id"]
    edit = {"chat_id": 7, "text": "A"}
    edited = api("editMessageText", message_id=ours, **edit)
    assert person.messages == [edited]
    assert "reply_markup" not in edited
    assert "message is not modified" in api.refusal("editMessageText", message_id=ours, **edit)
    assert "can't be edited" in api.refusal("editMessageText", message_id=theirs, **edit)
    assert "to edit not found" in api.refusal("editMessageText", message_id=99, **edit)


def test_commands_are_marked_in_utf16_units(sandbox):
    update = check_update(sandbox.person(7).say("/claim@SomeBot 🎟 /mine a/b"))
    marked = [entity.extract_from(update.message.text) for entity in update.message.entities]
    assert marked == ["/claim@SomeBot", "/mine"]


def test_an_update_shares_nothing_with_the_sandbox(sandbox, api):
    sandbox.person(7).block()["my_chat_member"]["new_chat_member"]["user"]["id"] = 1
    assert api("getMe")["id"] == sandbox.bot_id


def test_a_press_expires(sandbox, api):
    sandbox.press_deadline = sandbox.query_lifetime = 0
    press = check_update(sandbox.person(7).press("claim:a")).callback_query
    assert "query is too old" in api.refusal("answerCallbackQuery", callback_query_id=press.id)
    assert api("getUpdates") == []


def test_a_channel_and_its_members(sandbox, api):
    sandbox.add_chat(-100, title="News", username="news")
    sandbox.add_chat(-200, bot_is_admin=False)
    person = sandbox.person(7)

    def status(user_id):
        return api("getChatMember", chat_id="@News", user_id=user_id)["status"]

    assert api("getChat", chat_id="-100")["title"] == "News"
    assert (status(7), status(sandbox.bot_id)) == ("left", "administrator")
    check_update(person.join("@news"))
    assert status(7) == "member"
    assert "inaccessible" in api.refusal("getChatMember", chat_id=-200, user_id=7)
    assert "not enough rights" in api.refusal("sendMessage", chat_id=-200, text="Hi")
    post = api("sendMessage", chat_id="@news", text="Hi", **keyboard(callback_data="a"))
    check_update(person.press("a", post))
    assert "can't initiate" in api.refusal("sendMessage", chat_id=7, text="Hi")


def test_payments_and_refunds(sandbox, api):
    person = sandbox.person(7, started=True)
    invoice = api("sendInvoice", chat_id=7, **INVOICE)
    told, lost = (
        check_update(person.charge(invoice, deliver)).message.successful_payment
        for deliver in (True, False)
    )
    assert (sandbox.balance, sandbox.pending_updates) == (50, 1)
    charge = {"telegram_payment_charge_id": told.telegram_payment_charge_id}
    assert "USER_ID_INVALID" in api.refusal("refundStarPayment", user_id=8, **charge)
    api("refundStarPayment", user_id=7, **charge)
    assert "CHARGE_ALREADY_REFUNDED" in api.refusal("refundStarPayment", user_id=7, **charge)
    refund = check_update(api("getUpdates")[-1]).message.refunded_payment
    assert refund.telegram_payment_charge_id == told.telegram_payment_charge_id
    check_update(sandbox.refund(lost.telegram_payment_charge_id, deliver=False))
    assert (sandbox.balance, sandbox.pending_updates) == (0, 2)
    page = api("getStarTransactions", offset=1, limit=2)["transactions"]
    assert page == sandbox.transactions[1:3]
    assert ("source" in page[0], "receiver" in page[1]) == (True, True)


def test_nobody_is_charged_without_approval(sandbox, api, hook):
    def refuse(update):
        id = update["pre_checkout_query"]["id"]
        answer = {"pre_checkout_query_id": id, "ok": False, "error_message": "Sold out"}
        return 200, {}, {"method": "answerPreCheckoutQuery", **answer}

    person = sandbox.person(7, started=True)
    invoice = api("sendInvoice", chat_id=7, **INVOICE)
    assert person.pay(invoice, timeout=0.01) is None
    hook.respond = refuse
    api("setWebhook", url=hook.url, drop_pending_updates=True)
    assert person.pay(invoice) is None
    assert [answer["error_message"] for answer in sandbox.checkout_answers.values()] == ["Sold out"]
    assert sandbox.transactions == []
