from datetime import timedelta

import pytest
from django.utils import timezone

from bot.chat import routes
from bot.models import Contact, Message, SeenUpdate
from pools import operating
from pools.lifecycle import create_pool
from pools.models import Claim, Holder
from tests.support.driver import buttons


@pytest.fixture
def ann(dibs):
    return dibs.telegram.person(7, first_name="Ann", username="ann")


def test_a_person_is_greeted_as_new_once(dibs, ann):
    assert dibs.say(ann, "/start")[0]["text"].startswith("Hello, Ann!")
    assert dibs.say(ann, "/start")[0]["text"].startswith("Welcome back")


@pytest.mark.parametrize("text", ["/help", "/nonsense", "hello?"])
def test_help_is_never_far(dibs, ann, text):
    assert "/mine – your slots" in dibs.say(ann, text)[0]["text"]


def test_pools_lists_what_is_listed_and_not_over(dibs, ann):
    assert dibs.say(ann, "/pools")[0]["text"] == "Nothing is on at the moment."
    create_pool("open", "test", title="Open", capacity=3)
    create_pool("full", "test", title="Full", capacity=0, price_stars=5)
    create_pool("secret", "test", capacity=3, listed=False)
    create_pool("over", "test", capacity=3, closes_at=timezone.now() - timedelta(1))
    (listing,) = dibs.say(ann, "/pools")
    assert listing["text"] == "Full · 5 ⭐\nSold out\n\nOpen\n3 of 3 left"
    assert buttons(listing) == {"Claim: Open": "claim:open"}
    assert "You got it" in dibs.say(ann, "/start secret")[0]["text"]


def test_the_longest_list_fits_in_a_message(dibs, ann):
    opens = {"opens_at": timezone.now() + timedelta(1), "time_zone": "America/Argentina/Ushuaia"}
    for number in range(routes.MAX_LISTED + 1):
        slug = str(number).rjust(48, "x")
        create_pool(slug, "test", title="T" * 100, capacity=10**9, price_stars=10**5, **opens)
    assert "There are more" in dibs.say(ann, "/pools")[0]["text"]


@pytest.mark.parametrize("reverse_arrival", [False, True])
@pytest.mark.parametrize("ends_blocked", [False, True])
def test_block_and_unblock_go_by_their_dates(dibs, ann, ends_blocked, reverse_arrival):
    updates = [ann.block(deliver=False), ann.unblock(deliver=False)][:: -1 if ends_blocked else 1]
    for date, update in enumerate(updates, 1000):
        update["my_chat_member"]["date"] = date
    for update in reversed(updates) if reverse_arrival else updates:
        dibs.post(update)
    assert Contact.objects.get().blocked == ends_blocked


def test_a_block_cancels_what_waits_and_keeps_the_slot(dibs, ann):
    create_pool("seats", "test", capacity=1)
    claim = ann.say("/claim seats", deliver=False)
    claim["message"]["date"] -= 5
    dibs.post(claim)
    dibs.post(ann.block(deliver=False))
    assert Message.objects.get().state == "cancelled"
    assert Claim.objects.get().state == "granted"


@pytest.mark.parametrize("reverse_arrival", [False, True])
@pytest.mark.parametrize("commands", [("/start", "/stop"), ("/stop", "/start")])
def test_stop_and_start_go_by_their_order(dibs, ann, commands, reverse_arrival):
    updates = [ann.say(command, deliver=False) for command in commands]
    for update in reversed(updates) if reverse_arrival else updates:
        dibs.post(update)
    assert Contact.objects.get().subscribed == (commands[1] == "/start")


def test_erasure_blanks_everything_and_opens_no_replay(dibs, ann):
    create_pool("keys", "test", codes=["K-1", "K-2"])
    claim = ann.say("/claim keys", deliver=False)
    dibs.post(claim)
    dibs.post({"update_id": 1, "edited_message": claim["message"]})
    dibs.say(ann, "/start")
    dibs.post(ann.say("/mine", deliver=False))
    operating.erase(Holder.objects.get(), "test")
    dibs.post(claim)
    rows = [list(model.objects.values()) for model in (Holder, SeenUpdate, Message)]
    assert "Ann" not in str(rows)
    assert "K-1" not in str(rows)
    assert not Message.objects.filter(state="queued").exists()
    dibs.say(ann, "/claim keys")
    assert Claim.objects.count() == 1


def test_the_last_reply_is_true_of_the_last_command(dibs, ann):
    for command in ("/stop", "/start"):
        dibs.post(ann.say(command, deliver=False))
    assert "no more announcements" in dibs.say(ann, "/stop")[-1]["text"]
