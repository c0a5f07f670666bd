"""What people type, tap and see in Telegram's apps."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot import registration
from bot.posts.publishing import announce
from bot.sandbox import commands_in, links_in
from bot.words.phrases import all_phrases
from pools.lifecycle import call_off, change_pool, create_pool
from pools.models import Claim
from tests.support.driver import buttons

CHANNEL, ROOM = -1001234, -1005678
LINK = "https://t.me/DibsSandboxBot?start=keys"


@pytest.fixture
def keys(dibs):
    return create_pool("keys", "test", title="Keys", codes=["K-1"])


def posted(dibs, pool):
    registration.refresh_profile()
    dibs.telegram.add_chat(CHANNEL)
    announce(pool, CHANNEL, "test")
    dibs.drain()
    return dibs.telegram.messages(CHANNEL)[-1]


def shown(answer):
    return {name: answer[name] for name in ("text", "url") if name in answer}


@pytest.mark.parametrize(
    ("options", "state"),
    [
        ({"capacity": 1}, "granted"),
        ({"capacity": 1, "price_stars": 5}, "held"),
        ({"capacity": 0, "waitlist": True}, "waiting"),
    ],
)
@pytest.mark.parametrize("has_blocked", [False, True])
def test_whom_the_bot_cannot_write_to_gets_the_url_alone(dibs, ann, options, state, has_blocked):
    post = posted(dibs, create_pool("keys", "test", **options))
    if has_blocked:
        dibs.post(ann.block(deliver=False))
    for _ in range(2):
        assert shown(dibs.press(ann, "claim:keys", post)) == {"url": LINK}
    assert Claim.objects.get().state == state


def test_a_subscriber_is_told_on_the_spot_and_taken_to_the_code_on_a_second_press(dibs, ann, keys):
    post = posted(dibs, keys)
    dibs.say(ann, "/start")
    assert shown(dibs.press(ann, "claim:keys", post)) == {
        "text": "You got it! Your code is in our private chat."
    }
    assert "K-1" in ann.messages[-1]["text"]
    assert shown(dibs.press(ann, "claim:keys", post)) == {"url": LINK}


@pytest.mark.parametrize("closed", [False, True])
def test_a_post_that_is_over_says_no_claim_and_a_winner_still_collects(
    dibs, ann, bob, keys, closed
):
    dibs.press(ann, "claim:keys", {"message_id": 1, "date": 1, "chat": {"id": -1, "type": "group"}})
    keys = change_pool(keys, "test", closes_at=timezone.now() + timedelta(-1 if closed else 1))
    post = posted(dibs, keys)
    assert post["text"] == f"Keys\n\n{'Closed' if closed else 'Sold out'}\n{LINK}"
    assert (links_in(post), list(buttons(post))) == ([LINK], ["Winners: collect here"])
    (data,) = buttons(post).values()
    assert shown(dibs.press(ann, data, post)) == {"url": LINK}
    assert "K-1" in dibs.say(ann, "/start keys")[0]["text"]
    assert ("closed" if closed else "Sold out") in dibs.press(bob, data, post)["text"]


def test_a_called_off_pools_post_leads_nowhere(dibs, ann, keys, time_machine):
    post = posted(dibs, keys)
    call_off(keys, "test")
    assert dibs.press(ann, "claim:keys", post)["text"] == "Keys has been called off."
    time_machine.move_to(timezone.now() + timedelta(seconds=10))
    dibs.drain()
    post = dibs.telegram.messages(CHANNEL)[-1]
    assert (post["text"], buttons(post)) == ("Keys\n\nCalled off", {})


@pytest.mark.parametrize(
    "text",
    [
        "/claim keys!",
        '/claim "keys"',
        "/claim «Keys».",
        "/claim <keys>",
        "/claim keys🎉",
        "/claim \u200fkeys\u200e",
        "\u200e/claim \u2066keys\u2069",
        "/claim\u00a0keys",
        f"/claim {LINK}",
        f"/start <{LINK}>",
        LINK,
        "t.me/dibssandboxbot?start=KEYS",
        "tg://resolve?domain=DibsSandboxBot&start=keys",
    ],
)
def test_a_name_as_people_type_or_paste_it(dibs, ann, keys, text):
    """Field case 31."""
    assert "K-1" in dibs.say(ann, text)[0]["text"]


@pytest.mark.parametrize(
    "text", ["/claim ключи", "/claim !!!", "/claim ke.ys", "/claim t.me/OtherBot?start=keys"]
)
def test_nothing_else_is_taken_for_that_name(dibs, ann, keys, text):
    assert "no pool by that name" in dibs.say(ann, text)[0]["text"]


def test_a_link_that_is_shared_in_a_group_claims_nothing(dibs, ann, keys):
    dibs.telegram.add_chat(ROOM, type="supergroup")
    dibs.say(ann, LINK, chat_id=ROOM)
    assert not Claim.objects.exists()


def test_every_command_that_the_bot_prints_works_when_it_is_tapped_alone(dibs, ann, keys):
    """Field case 30."""
    public = [p for p in all_phrases().values() if not p.name.startswith(("operators.", "drafts."))]
    printed = {c for p in public for c in commands_in({"text": p.text})}
    assert {"/pools", "/mine", "/cancel"} <= printed
    help_text = dibs.say(ann, "/help")[0]["text"]
    for command in sorted(printed):
        (reply,) = dibs.say(ann, command)
        assert reply["text"] != help_text, command
    (listing,) = dibs.say(ann, "/claim")
    assert (commands_in(listing), buttons(listing)) == ([], {"Claim: Keys": "claim:keys"})


def test_a_reply_stays_in_its_forum_topic(dibs, ann, keys):
    dibs.telegram.add_chat(ROOM, type="forum")
    topic = dibs.telegram.add_topic(ROOM)
    update = ann.say("/claim keys", ROOM, topic=topic, deliver=False)
    dibs.telegram.delete_message(ROOM, update["message"]["message_id"])
    dibs.post(update)
    dibs.drain()
    assert dibs.telegram.messages(ROOM)[-1]["message_thread_id"] == topic


def test_a_reply_in_a_channels_direct_messages_reaches_its_sender(dibs, ann, keys):
    dibs.telegram.add_chat(ROOM, type="direct_messages")
    dibs.say(ann, "/claim keys", chat_id=ROOM)
    (reply,) = dibs.telegram.messages(ROOM)
    assert reply["direct_messages_topic"]["user"]["id"] == ann.id
    assert "K-1" not in reply["text"]
