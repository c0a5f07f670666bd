"""What a Viewer and a read-only key must not see."""

import pytest

from bot.models import Message
from pools.lifecycle import change_pool, create_pool
from pools.masking import hide
from pools.models import Claim
from pools.models.questions import from_lines
from tests.config.accounts import logged_in
from tests.privacy.walking import admin_pages, api_reads

SECRETS = ("PRIZE-PASSWORD", "InviteSecret", "SecondInvite", "code-4711")


@pytest.fixture
def used(dibs, telegram, ann, bob):
    prize = "<pre>{code}</pre> PRIZE-PASSWORD"
    keys = create_pool("keys", "test", ["CODE-4711", "SPARE"], win_message=prize)
    create_pool("talk", "test", capacity=5, questions=from_lines(["Who are you?"]))
    dibs.say(ann, "/claim keys")
    dibs.say(ann, "/claim talk")
    dibs.say(ann, "I won code-4711!", reply_to=ann.messages[-1])
    dibs.say(ann, "/mine")
    assert Claim.objects.get(pool__slug="talk").answers.get().text == "I won code-4711!"
    for chat in (-1005, -1006):
        telegram.add_chat(chat)
    more = [{"chat": "-1006", "join_url": "https://t.me/joinchat/SecondInvite"}]
    invite = "https://t.me/+InviteSecret"
    change_pool(keys, "test", required_chat="-1005", join_url=invite, more_chats=more)
    dibs.say(bob, "/claim keys")
    assert "InviteSecret" in str(bob.messages)
    Message.objects.create(
        chat_id=9,
        kind="reply",
        priority=1,
        params={"text": "CODE-4711", "entities": [{"type": "pre", "offset": 0, "length": 9}]},
    )


def secrets_in(pages):
    return {
        (secret, path)
        for path, text in pages
        for secret in SECRETS
        if secret.lower() in text.lower()
    }


def test_no_page_shows_a_viewer_a_prize_or_a_way_in(used, vic):
    assert secrets_in(admin_pages(vic)) == set()
    olga = logged_in("olga", "Operator")
    pages = admin_pages(olga, only="/admin/pools/pool/")
    assert {secret for secret, _ in secrets_in(pages)} == set(SECRETS)


def test_no_route_shows_them_to_a_read_only_key(used, api, reader):
    assert secrets_in(api_reads(reader)) == set()
    assert {secret for secret, _ in secrets_in(api_reads(api))} == set(SECRETS)
    (claim,) = reader.get("pools/talk/claims/").json()["results"]
    assert claim["answers"] == {"Who are you?": "I won ••••••!"}


def test_a_short_code_is_masked_only_as_a_word_and_a_long_one_by_its_parts():
    assert hide("A table, a plan", ["A"]) == "•••••• table, •••••• plan"
    assert hide("card 60491234, no pin", ["60491234 PIN 12"]) == "card ••••••, no pin"
    assert hide("t.me/public tg://join?invite=abc", []) == "t.me/public tg://join?invite=••••••"
