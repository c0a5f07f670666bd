"""The limits of Telegram's core, and the refusals that the sandbox can be told to make."""

import time

import pytest

from bot.sandbox import preview_of
from bot.sandbox.page import CHANNEL_ID
from tests.bot.sandbox.rig import INVOICE, keyboard
from tests.support.pictures import picture

GROUP = -100
DAY = 86400
BOLD = {"type": "bold", "offset": 0, "length": 2}


@pytest.fixture
def ann(sandbox):
    return sandbox.person(7, started=True)


def status(api, chat_id=7, **content):
    return api.post("sendMessage", chat_id=chat_id, **{"text": "Hi"} | content).status_code


def a_time(units, days_ahead=1, **format):
    entity = {"type": "date_time", "offset": 0, "length": units, **format}
    entity["unix_time"] = int(time.time()) + days_ahead * DAY
    return {"chat_id": 7, "text": "x" * units, "entities": [entity]}


@pytest.mark.parametrize(("most", "format"), [(31, {"date_time_format": "Dt"}), (127, {})])
def test_a_time_covers_only_so_much_text(api, ann, most, format):
    api("sendMessage", **a_time(most, **format))
    refusal = api.refusal("sendMessage", **a_time(most + 1, **format))
    assert refusal == "400 Bad Request: ENTITY_DATE_TOO_LONG"


def test_a_time_is_at_most_1098_days_ahead(api, ann):
    api("sendMessage", **a_time(5, 1098))
    assert api.refusal("sendMessage", **a_time(5, 1099)) == "400 Bad Request: ENTITY_DATE_INVALID"


def test_links_count_towards_the_size_of_the_entities(api, ann):
    link = {"type": "text_link", "offset": 0, "length": 2, "url": "https://a.example/" + "x" * 900}
    assert status(api, entities=[link] * 10) == 200
    refusal = api.refusal("sendMessage", chat_id=7, text="Hi", entities=[link] * 11)
    assert refusal == "400 Bad Request: ENTITIES_TOO_LONG"


@pytest.mark.parametrize(("label", "most"), [("a", 100), ("я" * 100, 42)])
def test_a_keyboard_is_limited_in_buttons_and_in_bytes(api, ann, label, most):
    def of(count):
        rows = [[{"text": label, "callback_data": "a"}]] * count
        return {"chat_id": 7, "text": "Hi", "reply_markup": {"inline_keyboard": rows}}

    api("sendMessage", **of(most))
    assert api.refusal("sendMessage", **of(most + 1)) == "400 Bad Request: reply markup is too long"


def test_a_link_has_a_preview_unless_that_is_switched_off(api, ann):
    text = {"chat_id": 7, "text": "See https://example.org"}
    assert preview_of(api("sendMessage", **text)) == "https://example.org"
    assert not preview_of(api("sendMessage", **text, link_preview_options={"is_disabled": True}))


def test_entities_are_refused_on_demand(sandbox, api, ann):
    sandbox.refuse_entities("italic", words="Bad Request: NO_ITALICS")
    assert status(api, entities=[BOLD]) == 200
    italic = [BOLD | {"type": "italic"}]
    assert "NO_ITALICS" in api.refusal("sendMessage", chat_id=7, text="Hi", entities=italic)
    sandbox.refuse_entities()
    assert [status(api, entities=[BOLD]), status(api)] == [400, 200]
    media = {"type": "photo", "media": "x", "caption": "Hi", "caption_entities": [BOLD]}
    assert "QUUX" in api.refusal("editMessageMedia", chat_id=7, message_id=1, media=media)
    sandbox.clear_faults()
    assert status(api, entities=[BOLD]) == 200


def test_optional_buttons_are_refused_on_demand(sandbox, api, ann):
    keyboards = [
        keyboard(copy_text={"text": "CODE"}),
        keyboard(callback_data="a", style="success"),
        keyboard(url="https://example.org"),
        keyboard(callback_data="a"),
    ]
    sandbox.refuse_buttons("style")
    assert [status(api, **each) for each in keyboards] == [200, 400, 200, 200]
    sandbox.refuse_buttons()
    assert [status(api, **each) for each in keyboards] == [400, 400, 400, 200]
    api("sendInvoice", chat_id=7, **INVOICE, **keyboard(pay=True))


def test_a_flood_wait_for_one_method_or_one_chat(sandbox, api, ann, time_machine):
    time_machine.move_to(time.time(), tick=False)
    sandbox.add_chat(GROUP, username="news")
    sandbox.flood_wait(490, "setMyCommands")
    sandbox.flood_wait(30, chat_id=GROUP)
    assert [status(api, chat) for chat in (7, GROUP, "@news")] == [200, 429, 429]
    time_machine.shift(31)
    assert status(api, GROUP) == 200
    assert api.post("setMyCommands", commands=[]).json()["parameters"] == {"retry_after": 459}


def test_default_permissions_bind_a_bot_that_is_no_admin(sandbox, api):
    def send_photo():
        return api.http.post("sendPhoto", data={"chat_id": GROUP}, files={"photo": picture()})

    sandbox.add_chat(GROUP, "supergroup", bot_is_admin=False)
    sandbox.set_permissions(GROUP, can_send_photos=False)
    permissions = api("getChat", chat_id=GROUP)["permissions"]
    assert (permissions["can_send_messages"], permissions["can_send_photos"]) == (True, False)
    assert "not enough rights to send photos" in send_photo().json()["description"]
    assert status(api, GROUP) == 200
    sandbox.set_permissions(GROUP, can_send_messages=False)
    assert status(api, GROUP) == 400
    sandbox.set_bot_status(GROUP, "administrator")
    assert (status(api, GROUP), send_photo().status_code) == (200, 200)


def test_a_closed_topic(sandbox, api):
    sandbox.add_chat(GROUP, "forum")
    sandbox.close_topic(GROUP, topic := sandbox.add_topic(GROUP))
    refusal = api.refusal("sendMessage", chat_id=GROUP, text="Hi", message_thread_id=topic)
    assert refusal == "400 Bad Request: TOPIC_CLOSED"


def test_someone_whose_request_waits_has_left(sandbox, api, ann):
    sandbox.add_chat(GROUP, "supergroup")
    ann.ask_to_join(GROUP)
    assert api("getChat", chat_id=GROUP)["join_by_request"]
    assert api("getChatMember", chat_id=GROUP, user_id=7)["status"] == "left"
    sandbox.approve_request(GROUP, 7)
    assert api("getChatMember", chat_id=GROUP, user_id=7)["status"] == "member"


def test_one_person_cannot_be_looked_up(sandbox, api, ann):
    sandbox.add_chat(GROUP)
    ann.become_unresolvable()
    assert "PARTICIPANT_ID_INVALID" in api.refusal("getChatMember", chat_id=GROUP, user_id=7)
    api("getChatMember", chat_id=GROUP, user_id=sandbox.person(8).id)
    ann.become_unresolvable(False)
    api("getChatMember", chat_id=GROUP, user_id=7)


def test_a_late_answer_in_a_webhooks_reply_fails_unseen(sandbox, api, hook, ann):
    assert (sandbox.press_deadline, sandbox.query_lifetime) == (15, 150)
    hook.respond = lambda update: (
        200,
        {},
        {"method": "answerCallbackQuery", "callback_query_id": update["callback_query"]["id"]},
    )
    in_time = ann.press("a")
    sandbox.press_deadline = 0
    late = ann.press("a")
    api("setWebhook", url=hook.url)
    sandbox.wait_delivered()
    assert list(sandbox.answers) == [in_time["callback_query"]["id"]]
    assert list(sandbox.late_answers) == [late["callback_query"]["id"]]
    assert late["update_id"] in sandbox.acknowledged


def test_only_an_admin_sees_boosts_and_they_end_with_premium(sandbox, api, ann):
    def boosts():
        return api("getUserChatBoosts", chat_id=GROUP, user_id=7)["boosts"]

    sandbox.add_chat(GROUP)
    with pytest.raises(ValueError, match="needs Telegram Premium"):
        ann.boost(GROUP)
    ann.set_premium()
    assert ann.say("Hi")["message"]["from"]["is_premium"] and boosts() == []
    ann.boost(GROUP)
    assert [boost["source"]["user"]["id"] for boost in boosts()] == [7]
    ann.set_premium(False)
    assert boosts() == []
    sandbox.set_bot_status(GROUP, "member")
    assert "CHAT_ADMIN_REQUIRED" in api.refusal("getUserChatBoosts", chat_id=GROUP, user_id=7)


def test_the_page_follows_links_that_share_boost_and_open(sandbox, api, ann):
    def act(do, text=""):
        return api.http.post(f"{sandbox.url}/page/act", json={"do": do, "person": 7, "text": text})

    sandbox.furnish()
    group = act("follow", "https://t.me/share/url?url=https%3A%2F%2Fa.example&text=Look").json()
    state = api.http.get(f"{sandbox.url}/page/state/7/{group['opens']}").json()
    assert state["messages"][-1]["text"] == "https://a.example\nLook"
    assert act("follow", "t.me/dibs_sandbox").json() == {"opens": CHANNEL_ID}
    assert "needs Telegram Premium" in act("follow", "t.me/boost/dibs_sandbox").json()["error"]
    act("get_premium")
    assert "boosted" in act("follow", "t.me/dibs_sandbox?boost").json()["says"]
    assert [act("set_username", name).status_code for name in ("a b", "@ann_lee")] == [400, 200]
    assert ann.say("Hi")["message"]["from"]["username"] == "ann_lee"
