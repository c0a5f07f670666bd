"""Groups and channels: topics, names, rights and privacy mode."""

import time

import pytest

from tests.support.conformance import check_update

ROOM = {"chat_id": -100}
HI = {**ROOM, "text": "Hi"}


def test_topics_of_a_forum(sandbox, api):
    sandbox.add_chat(-100, "forum")
    topic = sandbox.add_topic(-100)
    assert api("getChat", **ROOM)["is_forum"]
    asked = check_update(sandbox.person(7).say("Hi", -100, topic=topic)).message
    assert (asked.message_thread_id, asked.is_topic_message) == (topic, True)
    assert api("sendMessage", **HI, message_thread_id=topic)["message_thread_id"] == topic
    reply = api("sendMessage", **HI, reply_parameters={"message_id": asked.message_id})
    assert reply["message_thread_id"] == topic
    assert "message_thread_id" not in api("sendMessage", **HI)
    sandbox.delete_message(-100, topic)
    for missing in (1, topic, asked.message_id):
        assert "thread not found" in api.refusal("sendMessage", **HI, message_thread_id=missing)


def test_direct_messages_of_a_channel(sandbox, api):
    sandbox.add_chat(-100, "direct_messages")
    asked = check_update(sandbox.person(7).say("Hi", -100)).message
    assert asked.chat.is_direct_messages
    reply = {**HI, "reply_parameters": {"message_id": asked.message_id}}
    assert "topic must be specified" in api.refusal("sendMessage", **reply)
    assert "topic not found" in api.refusal("sendMessage", **reply, direct_messages_topic_id=8)
    topic = asked.direct_messages_topic.topic_id
    sent = api("sendMessage", **reply, direct_messages_topic_id=topic)
    assert sent["direct_messages_topic"]["user"]["id"] == 7


def test_a_username_passes_to_another_chat(sandbox, api):
    sandbox.add_chat(-100, username="games")
    with pytest.raises(ValueError, match="taken"):
        sandbox.add_chat(-200, username="Games")
    sandbox.rename_chat("@games", title="Old games", username="oldgames")
    assert "chat not found" in api.refusal("getChat", chat_id="@games")
    sandbox.add_chat(-200, username="games")
    assert api("getChat", chat_id="@games")["id"] == -200
    assert api("getChat", chat_id="@oldgames")["title"] == "Old games"


def test_a_group_becomes_a_supergroup(sandbox, api):
    sandbox.add_chat(-5, "group")
    sandbox.person(7).join(-5)
    assert sandbox.migrate_chat(-5, -100) == api("getUpdates")
    old, new = (check_update(update).message for update in api("getUpdates"))
    assert (old.chat.id, old.migrate_to_chat_id) == (-5, -100)
    assert (new.chat.id, new.migrate_from_chat_id) == (-100, -5)
    assert "upgraded" in api.refusal("getChatMember", chat_id=-5, user_id=7)
    assert api("getChatMember", **ROOM, user_id=7)["status"] == "member"


@pytest.mark.parametrize(
    ("type", "status", "can_post", "refusal"),
    [
        ("channel", "kicked", True, "403 Forbidden: bot was kicked from the channel chat"),
        ("channel", "member", True, "400 Bad Request: not enough rights"),
        ("channel", "administrator", False, "400 Bad Request: not enough rights"),
        ("group", "left", True, "403 Forbidden: bot is not a member of the group chat"),
        ("supergroup", "restricted", True, "400 Bad Request: not enough rights"),
    ],
)
def test_the_bot_loses_its_rights_and_gets_them_back(sandbox, api, type, status, can_post, refusal):
    sandbox.add_chat(-100, type)
    post = api("sendMessage", **HI)
    change = check_update(sandbox.set_bot_status(-100, status, can_post=can_post)).my_chat_member
    assert change.old_chat_member.status == "administrator"
    assert change.new_chat_member.status == status
    edit = {**ROOM, "message_id": post["message_id"], "text": "Bye"}
    assert api.refusal("sendMessage", **HI).startswith(refusal)
    assert api.refusal("editMessageText", **edit).startswith(refusal)
    sandbox.set_bot_status(-100, "administrator")
    assert api("editMessageText", **edit)["text"] == "Bye"


def test_every_standing_of_a_person(sandbox, api):
    sandbox.add_chat(-100, "supergroup")
    assert "user not found" in api.refusal("getChatMember", **ROOM, user_id=7)
    person = sandbox.person(7)
    for status in ("creator", "administrator", "kicked", "left", "member", "restricted"):
        check_update(sandbox.set_status(-100, 7, status))
        assert api("getChatMember", **ROOM, user_id=7)["status"] == status
    assert api("getChatMember", **ROOM, user_id=7)["is_member"]
    person.leave(-100)
    assert not api("getChatMember", **ROOM, user_id=7)["is_member"]
    sandbox.set_status(-100, 7, "kicked")
    with pytest.raises(ValueError, match="banned"):
        person.join(-100)


def test_a_deleted_account_and_the_bot_itself(sandbox, api):
    sandbox.person(7, started=True).deactivate()
    assert api.refusal("sendMessage", chat_id=7, text="a") == "403 Forbidden: user is deactivated"
    assert "to the bot" in api.refusal("sendMessage", chat_id=sandbox.bot_id, text="a")


def test_deleting(sandbox, api, monkeypatch):
    sandbox.add_chat(-100, "supergroup", bot_is_admin=False)
    person = sandbox.person(7)
    theirs = person.say("Hi", -100)["message"]["message_id"]
    assert "can't be deleted" in api.refusal("deleteMessage", **ROOM, message_id=theirs)
    ours, old = api("sendMessage", **HI), api("sendMessage", **HI)
    gone = {**ROOM, "message_id": ours["message_id"]}
    api("deleteMessage", **gone)
    assert sandbox.messages(-100) == [old]
    assert "to delete not found" in api.refusal("deleteMessage", **gone)
    assert "to edit not found" in api.refusal("editMessageText", **gone, text="Bye")
    assert check_update(person.press("a", ours)).callback_query.message.date == 0
    monkeypatch.setattr(time, "time", lambda: old["date"] + 48 * 3600)
    assert "can't be deleted" in api.refusal("deleteMessage", **ROOM, message_id=old["message_id"])


def test_privacy_mode(sandbox, api):
    sandbox.add_chat(-100, "supergroup", bot_is_admin=False)

    def heard(text, **options):
        before = sandbox.pending_updates
        sandbox.person(7).say(text, -100, **options)
        return sandbox.pending_updates > before

    assert not api("getMe")["can_read_all_group_messages"]
    assert not any(map(heard, ("Hi", "/claim a", "/claim@OtherBot a")))
    assert heard(f"/claim@{sandbox.username.lower()} a")
    post = api("sendMessage", **HI)
    assert (heard("/claim a"), heard("Hi", reply_to=post), heard("so /claim")) == (
        True,
        True,
        False,
    )
    sandbox.set_bot_status(-100, "administrator")
    assert heard("Hi")
    sandbox.set_bot_status(-100, "member")
    sandbox.privacy_mode = False
    assert heard("Hi")
    assert api("getMe")["can_read_all_group_messages"]
    sandbox.set_bot_status(-100, "left")
    assert not heard("Hi")
