"""A person's own channel or group, and the three ways in which they bring the bot into it."""

import pytest

from tests.bot.sandbox.rig import keyboard
from tests.support.conformance import check_update

CHANNEL, GROUP = -1005, -1006
BOT = "https://t.me/DibsSandboxBot"
POSTING = {"can_post_messages": True}


@pytest.fixture
def ann(sandbox):
    ann = sandbox.person(7, "Ann", started=True)
    sandbox.add_chat(CHANNEL, "channel", "Ann's news", "anns_news", owner=7)
    sandbox.add_chat(GROUP, "supergroup", "Ann's club", owner=7)
    return ann


def asking(**fields):
    key = {"text": "Pick", "request_chat": {"request_id": 3, "chat_is_channel": True, **fields}}
    return {"text": "Where?", "reply_markup": {"keyboard": [[key]], "one_time_keyboard": True}}


def test_only_who_runs_a_channel_adds_and_removes_the_bot(sandbox, api, ann):
    assert "not a member" in api.refusal("sendMessage", chat_id=CHANNEL, text="Hi")
    (bob := sandbox.person(8)).join(CHANNEL)
    with pytest.raises(ValueError, match="creator or an admin"):
        bob.add_bot(CHANNEL)
    with pytest.raises(ValueError, match="only as an admin"):
        ann.add_bot(CHANNEL, admin=False)

    added = check_update(ann.add_bot(CHANNEL, can_post_messages=False)).my_chat_member
    assert (added.from_user.id, added.chat.title, added.chat.username) == (
        7,
        "Ann's news",
        "anns_news",
    )
    assert (added.old_chat_member.status, added.new_chat_member.status) == ("left", "administrator")
    assert "not enough rights" in api.refusal("sendMessage", chat_id=CHANNEL, text="Hi")
    ann.add_bot(CHANNEL)
    api("sendMessage", chat_id=CHANNEL, text="Hi")
    assert api("getChatMember", chat_id=CHANNEL, user_id=7)["status"] == "creator"
    with pytest.raises(ValueError, match="changes nothing"):
        ann.add_bot(CHANNEL)
    with pytest.raises(ValueError, match="creator or an admin"):
        bob.remove_bot(CHANNEL)
    assert check_update(ann.remove_bot(CHANNEL)).my_chat_member.new_chat_member.status == "left"
    assert len(api("getUpdates")) == 3


def test_a_link_gives_the_rights_that_it_names_beside_those_that_the_bot_has(api, ann):
    link = f"{BOT}?startchannel&admin=post_messages+edit_messages"
    message = api("sendMessage", chat_id=7, text="Add me", **keyboard(url=link))
    for url, chat_id, reason in [
        (link, None, "asks which chat"),
        (link, GROUP, "asks for a channel"),
        (f"{BOT}?startchannel", CHANNEL, "does not start"),
    ]:
        with pytest.raises(ValueError, match=reason):
            ann.follow(url, chat_id=chat_id)
    bot = check_update(ann.tap(message, "Go", chat_id=CHANNEL)).my_chat_member.new_chat_member
    assert (bot.can_post_messages, bot.can_edit_messages, bot.can_delete_messages) == (
        True,
        True,
        False,
    )
    update = ann.follow(f"{BOT}?startchannel&admin=delete_messages", chat_id=CHANNEL)
    bot = check_update(update).my_chat_member.new_chat_member
    assert (bot.can_post_messages, bot.can_delete_messages) == (True, True)


def test_a_group_link_adds_a_member_and_sends_its_payload(api, ann):
    ann.follow(f"{BOT}?startgroup=keys", chat_id=GROUP)
    added, joined, start = map(check_update, api("getUpdates"))
    assert added.my_chat_member.new_chat_member.status == "member"
    assert joined.message.new_chat_members[0].is_bot
    assert start.message.text == "/start@DibsSandboxBot keys"


def test_a_button_shares_a_suitable_chat_and_adds_the_bot_once(sandbox, api, ann):
    rights = {"user_administrator_rights": POSTING, "bot_administrator_rights": POSTING}
    api("sendMessage", chat_id=7, **asking(**rights, request_title=True))
    sandbox.add_chat(-1007)
    ann.join(-1007)
    with pytest.raises(ValueError, match="lacks a right"):
        ann.press_reply_button("Pick", chat_id=-1007)
    ann.press_reply_button("Pick", chat_id=CHANNEL)
    api("sendMessage", chat_id=7, **asking(**rights, request_username=True))
    ann.press_reply_button("Pick", chat_id=CHANNEL)

    added, first, second = updates = api("getUpdates")
    assert sandbox.recent_updates[-3:] == updates
    assert check_update(added).my_chat_member.new_chat_member.can_post_messages
    assert check_update(first).message.chat_shared.title == "Ann's news"
    shared = {"request_id": 3, "chat_id": CHANNEL, "username": "anns_news"}
    assert second["message"]["chat_shared"] == shared


def test_a_chat_is_asked_for_in_private_only(api, ann):
    ann.add_bot(GROUP, admin=False)
    assert "private chats only" in api.refusal("sendMessage", chat_id=GROUP, **asking())


def test_the_owner_posts_and_forwards_the_post_to_the_bot(api, ann):
    check_update(update := ann.say("News", CHANNEL))
    ann.forward(update["channel_post"])
    (forward,) = map(check_update, api("getUpdates"))
    assert (forward.message.chat.id, forward.message.forward_origin.chat.id) == (7, CHANNEL)
