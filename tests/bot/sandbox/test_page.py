"""The chat page in Chromium, against a bot of a few lines."""

import pytest
from playwright.sync_api import expect

from tests.bot.sandbox.rig import INVOICE
from tests.support.waiting import wait_until

MARKUP = "<img src=x onerror=alert(1)>"
BUTTONS = [
    {"text": "Claim", "callback_data": "claim:seats"},
    {"text": "Copy code", "copy_text": {"text": "CODE-1"}},
]


@pytest.fixture
def chat(page, sandbox, api, hook):
    def respond(update):
        reply = None
        if press := update.get("callback_query"):
            reply = {"callback_query_id": press["id"], "text": "It is yours"}
            reply["method"] = "answerCallbackQuery"
        elif checkout := update.get("pre_checkout_query"):
            api("answerPreCheckoutQuery", pre_checkout_query_id=checkout["id"], ok=True)
        elif text := update.get("message", {}).get("text"):
            api(
                "sendMessage",
                chat_id=update["message"]["chat"]["id"],
                text=f"🎟 Heard {text}",
                entities=[{"type": "bold", "offset": 3, "length": 5}],
                reply_markup={"inline_keyboard": [BUTTONS]},
            )
        return 200, {}, reply

    hook.respond = respond
    api("setWebhook", url=hook.url)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(sandbox.url)
    return page


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def test_chatting_redelivering_and_a_channel(chat, sandbox, api, hook):
    chat.get_by_role("textbox", name="Message").fill(MARKUP)
    press(chat, "Send")
    replies = chat.get_by_role("article", name="From Dibs")
    expect(replies).to_contain_text(f"Heard {MARKUP}")
    expect(replies.locator("b")).to_have_text("Heard")
    expect(chat.locator("img")).to_have_count(0)

    first = hook.updates[0]
    listed = chat.get_by_role("listitem", name=f"Update {first['update_id']}")
    press(listed, "Redeliver")
    expect(listed).to_contain_text("delivered ×2")
    press(listed, "Send under a new id")
    expect(replies).to_have_count(3)
    assert hook.updates == [first, first, first | {"update_id": first["update_id"] + 1}]

    press(chat, "Claim")
    expect(chat.get_by_role("status")).to_have_text("It is yours")
    press(chat, "Copy code")
    expect(chat.get_by_role("status")).to_have_text("Copied CODE-1")
    assert chat.evaluate("navigator.clipboard.readText()") == "CODE-1"
    press(chat, "Block bot")
    expect(chat.get_by_role("textbox", name="Message")).to_be_disabled()
    assert "blocked" in api.refusal("sendMessage", chat_id=1001, text="Hi")

    chat.get_by_label("New person's name").fill("Zoë")
    press(chat, "Add person")
    expect(replies).to_have_count(0)
    link = {"text": "Get one", "url": f"https://t.me/{sandbox.username}?start=seats"}
    channel = {"chat_id": "@dibs_sandbox"}
    api("sendMessage", text="Seats!", reply_markup={"inline_keyboard": [[link]]}, **channel)
    press(chat, "Sandbox channel")
    press(chat, "Join")
    expect(chat.get_by_role("button", name="Leave")).to_be_visible()
    expect(chat.get_by_role("listitem").first).to_contain_text("has not asked for this kind")
    assert api("getChatMember", user_id=1002, **channel)["status"] == "member"
    press(chat, "Get one")
    expect(replies).to_contain_text("Heard /start seats")


@pytest.mark.long
def test_every_way_to_pay(chat, sandbox, api, hook):
    def payments_told():
        sandbox.wait_delivered()
        return sum("successful_payment" in update.get("message", {}) for update in hook.updates)

    press(chat, "/start")
    wait_until(lambda: hook.updates)
    api("sendInvoice", chat_id=1001, **INVOICE)
    receipts = chat.get_by_text("You paid 25 Stars")
    for buttons, charged, told in [
        (["Pay ⭐25"], 1, 1),
        (["Pay twice"], 3, 3),
        (["Pay late", "Finish paying"], 4, 4),
        (["Pay and lose the update"], 5, 4),
    ]:
        for name in buttons:
            press(chat, name)
        expect(receipts).to_have_count(charged)
        assert payments_told() == told
    press(chat, "Refund")
    expect(chat.get_by_text("25 Stars were refunded")).to_be_visible()
    assert sandbox.balance == 100


@pytest.mark.parametrize(
    ("request_", "error"),
    [
        ({"content": '{"do": "open"}'}, "application/json"),
        ({"json": {"do": "dance"}}, "dance"),
        ({"json": {"do": "say", "person": 9, "text": "Hi"}}, "No such person"),
        ({"json": {"do": "add_person", "text": " "}}, "1 to 64"),
        ({"json": {"do": "redeliver", "update": 1}}, "no longer listed"),
    ],
)
def test_a_bad_action_is_refused(sandbox, api, request_, error):
    response = api.http.post(f"{sandbox.url}/page/act", **request_)
    assert response.status_code == 400
    assert error in response.json()["error"]
