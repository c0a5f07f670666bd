"""What a person's app does with answers, forwards, links and commands."""

import pytest

from bot.sandbox import Seen, commands_in, links_in
from tests.bot.sandbox.rig import INVOICE, keyboard
from tests.support.conformance import check_update

CHANNEL, GROUP = -100, -200
LINK = "https://t.me/DibsSandboxBot?start=keys"


@pytest.fixture
def person(sandbox):
    sandbox.add_chat(CHANNEL)
    sandbox.add_chat(GROUP, "supergroup")
    return sandbox.person(7)


@pytest.fixture
def post(api, person):
    keys = [[{"text": "Claim", "callback_data": "claim:keys"}, {"text": "Open", "url": LINK}]]
    return api(
        "sendMessage",
        chat_id=CHANNEL,
        text=f"🎟 Get one, or see {LINK}.",
        entities=[{"type": "text_link", "offset": 3, "length": 7, "url": f"{LINK}2"}],
        reply_markup={"inline_keyboard": keys},
    )


def test_only_a_url_alone_takes_a_person_to_the_bot(api, person, post):
    def answered(**answer):
        press = person.tap(post, "Claim")
        api("answerCallbackQuery", callback_query_id=press["callback_query"]["id"], **answer)
        return person.see(person.wait_answer(press))

    assert answered() == Seen()
    assert answered(text="Yours", url=LINK) == Seen(text="Yours")
    assert "can't initiate" in api.refusal("sendMessage", chat_id=7, text="Your code")
    assert check_update(answered(url=LINK).start).message.text == "/start keys"
    api("sendMessage", chat_id=7, text="Your code")


def test_an_answer_links_only_to_the_bots_own_start(api, person, post):
    press = {"callback_query_id": person.tap(post, "Claim")["callback_query"]["id"]}
    for url in (
        "https://example.com/DibsSandboxBot?start=keys",
        "https://t.me/OtherBot?start=keys",
        "https://t.me/DibsSandboxBot",
        "tg://resolve?domain=DibsSandboxBot&start=keys",
        f"{LINK}!",
        LINK + "s" * 61,
    ):
        assert api.refusal("answerCallbackQuery", **press, url=url).endswith("URL_INVALID")
        with pytest.raises(Exception, match="URL_INVALID"):
            person.see({"url": url})
    api("answerCallbackQuery", **press, url="t.me/dibssandboxbot?start=" + "a" * 64)


def test_a_forward_loses_its_callback_keyboard_and_keeps_its_links(sandbox, api, person, post):
    update = person.forward(post, GROUP)
    assert check_update(update).message.forward_origin.message_id == post["message_id"]
    copy, friend = update["message"], sandbox.person(8)
    assert "reply_markup" not in copy
    with pytest.raises(ValueError, match="nothing to tap"):
        friend.tap(copy, "Open")
    assert links_in(copy) == [f"{LINK}2", LINK]
    assert friend.tap(copy, "Get one")["message"]["text"] == "/start keys2"
    assert friend.tap(copy, LINK)["message"]["chat"]["id"] == 8

    linked = api("sendMessage", chat_id=CHANNEL, text="a", **keyboard(url=LINK))
    assert friend.tap(person.forward(linked, GROUP)["message"], "Go")["message"]["text"] == (
        "/start keys"
    )


def test_a_forwarded_invoice_is_payable_unless_it_has_a_start_parameter(sandbox, api, person):
    person.say("/start")
    anyones = api("sendInvoice", chat_id=7, **INVOICE)
    own = api("sendInvoice", chat_id=7, start_parameter="keys", **INVOICE)
    anyones, own = (person.forward(each, GROUP)["message"] for each in (anyones, own))
    friend = sandbox.person(8)
    assert friend.charge(anyones)["message"]["successful_payment"]["invoice_payload"] == "order-1"
    with pytest.raises(ValueError, match="not an invoice"):
        friend.charge(own)
    assert friend.tap(own, "Open")["message"]["text"] == "/start keys"


def test_a_tapped_command_is_sent_alone(api, person):
    person.say("/start")
    code = {"type": "code", "offset": 13, "length": 5}
    content = {"text": "/claim keys, /mine or https://a.example/?b=/pools", "entities": [code]}
    private, shared = (api("sendMessage", chat_id=id, **content) for id in (7, GROUP))
    assert commands_in(private) == ["/claim"]
    assert person.tap(private, "/claim")["message"]["text"] == "/claim"
    sent = person.tap(shared, "/claim")["message"]
    assert (sent["chat"]["id"], sent["text"]) == (GROUP, "/claim@DibsSandboxBot")


def test_a_removed_button_cannot_be_tapped(api, person, post):
    api("editMessageReplyMarkup", chat_id=CHANNEL, message_id=post["message_id"])
    with pytest.raises(ValueError, match="nothing to tap"):
        person.tap(post, "Claim")
    assert "reply_markup" not in person.press("claim:keys", post)["callback_query"]["message"]


def test_a_start_link_unblocks_the_bot(api, person):
    person.block(deliver=False)
    with pytest.raises(ValueError, match="does not start"):
        person.follow("https://example.com")
    person.follow(LINK)
    unblocked, started = api("getUpdates")
    assert unblocked["my_chat_member"]["new_chat_member"]["status"] == "member"
    assert started["message"]["text"] == "/start keys"
