"""The rules against fake accounts, and the terms that a post states."""

from collections import Counter
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from bot.gates import watching
from bot.gates.models import Challenge
from bot.posts.cards import post_text
from bot.posts.publishing import announce
from bot.registration import learn_username
from bot.sandbox import Error
from pools import operating
from pools.lifecycle import change_pool, create_pool
from pools.models import Claim, Holder, Pool
from pools.posts.designs import change_design
from tests.support.driver import buttons

NEWS, CLUB = -1001, -1002


@pytest.fixture
def make(dibs, time_machine):
    time_machine.move_to(now := timezone.now())
    dibs.telegram.add_chat(NEWS, title="News", username="news")
    dibs.telegram.add_chat(CLUB, title="R&D")

    def pool(*rules, is_draw=False, **fields):
        closes_at = now + timedelta(days=2)
        fields |= {"entry_rules": list(rules), "is_draw": is_draw, "closes_at": closes_at}
        create_pool("keys", "test", capacity=2, **fields)
        learn_username(5)
        watching.refresh_gates()
        announce(made := Pool.objects.get(), NEWS, "test")
        dibs.drain()
        return made, dibs.telegram.messages(NEWS)[-1]

    return pool


@pytest.mark.parametrize("is_draw", [False, True])
def test_the_post_names_each_chat_with_a_button_and_each_rule(make, is_draw):
    more = [{"chat": str(CLUB), "join_url": "https://t.me/+club"}]
    pool, post = make("boost", "username", is_draw=is_draw, required_chat="@news", more_chats=more)
    for words in ("For members of: @news, R&D", "need a Telegram username", "boost @news"):
        assert words in post["text"]
    assert ("checked again at the draw" in post["text"]) is is_draw
    joins = {label: each["url"] for label, each in buttons(post).items() if "url" in each}
    assert joins == {"Join @news": "https://t.me/news", "Join R&D": "https://t.me/+club"}
    alone = post_text(pool, change_design(pool, "test", no_buttons=True))
    assert (alone.buttons, "https://t.me/+club" in str(alone.entities)) == ([], True)


def test_a_username_and_premium_are_asked_of_newcomers_only(dibs, make):
    _, post = make("username", "premium")
    assert "Choose one" in dibs.press(dibs.telegram.person(7), "claim:keys", post)["text"]
    ann = dibs.telegram.person(8, username="ann_b")
    assert "Telegram Premium" in dibs.press(ann, "claim:keys", post)["text"]
    assert not Claim.objects.exists()
    ann.set_premium()
    dibs.say(ann, "/claim keys")
    ann.set_premium(False)
    assert "already yours" in dibs.press(ann, "claim:keys")["text"]


def test_nobody_is_sent_to_meet_a_rule_of_a_pool_that_is_shut(dibs, make):
    change_pool(make("premium")[0], "test", paused=True)
    assert "paused" in dibs.press(dibs.telegram.person(7), "claim:keys")["text"]


@pytest.mark.parametrize("is_draw", [False, True])
def test_a_boost_is_needed_and_is_never_taken_on_trust(dibs, make, is_draw):
    _, post = make("boost", required_chat="@news", is_draw=is_draw)
    ann = dibs.telegram.person(7)
    assert "Join @news first" in dibs.press(ann, "claim:keys", post)["text"]
    ann.join(NEWS, deliver=False)
    assert dibs.press(ann, "claim:keys", post)["url"].endswith("?start=keys")
    (refusal,) = dibs.say(ann, "/start keys")
    assert buttons(refusal)["Boost"]["url"] == "https://t.me/boost/news"
    dibs.telegram.fail("getUserChatBoosts", Error(500))
    dibs.press(ann, "claim:keys")
    assert not Claim.objects.exists()
    ann.set_premium()
    ann.boost(NEWS)
    dibs.press(ann, buttons(refusal)["Try again"])
    assert Claim.objects.count() == 1


def test_a_boost_needs_a_chat(db):
    with pytest.raises(ValidationError, match="first required chat"):
        create_pool("keys", "test", entry_rules=["boost"])


def right_and_wrong(question):
    (twice, _), (once, _), *_ = Counter(question["text"].rpartition("\n")[2].split()).most_common()
    return buttons(question)[twice], buttons(question)[once]


def test_the_challenge_is_in_the_bot_and_carries_the_tag_and_the_party(dibs, make):
    _, post = make("challenge", max_party=2, required_chat="@news")
    ann = dibs.telegram.person(7)
    assert dibs.press(ann, "claim:keys", post)["url"].endswith("?start=keys")
    dibs.press(ann, "claim:keys--poster:2", dibs.say(ann, "/start")[-1])
    dibs.drain()
    right, _ = right_and_wrong(ann.messages[-1])
    assert "Join @news first" in dibs.press(ann, right)["text"]
    ann.join(NEWS, deliver=False)
    dibs.press(ann, right)
    assert Claim.objects.values_list("source", "party").get() == ("poster", 2)
    operating.erase(Holder.objects.get(), "test")
    dibs.drain()
    assert not Challenge.objects.exists()


def test_guessing_at_the_challenge_is_slow(dibs, make, time_machine):
    make("challenge", is_draw=True)
    ann = dibs.telegram.person(7)
    dibs.press(ann, right_and_wrong(dibs.say(ann, "/start keys")[-1])[1])
    time_machine.shift(2)
    dibs.drain()
    assert "That was not it" in ann.messages[-1]["text"]
    assert "Too many wrong" in dibs.press(ann, right_and_wrong(ann.messages[-1])[1])["text"]
    for button in buttons(ann.messages[-1]).values():
        assert "Too many wrong" in dibs.press(ann, button)["text"]
    assert not Claim.objects.exists()
    time_machine.shift(601)
    dibs.press(ann, right_and_wrong(dibs.say(ann, "/start keys")[-1])[0])
    assert Claim.objects.get().ticket == 1
