"""A group's post that lists who is coming."""

import io

import pytest
from django.core.management import call_command

from bot.guests.posting import MAX_NAMES
from bot.models import Message, SeenUpdate
from bot.sandbox.apps import as_text, tappable
from bot.sandbox.entities import covered
from bot.telegram.markup import units
from pools import operating
from pools.lifecycle import call_off, change_pool, copy_pool
from pools.models import Claim, Holder
from pools.posts.designs import change_design, design_of
from tests.config.accounts import logged_in
from tests.pools.admin.pages import submit, under
from tests.pools.api.caller import Caller
from tests.pools.rig import ACTOR, make_pool
from tests.support.pictures import stored

GROUP, CHANNEL = -1001, -1002


def run(*arguments):
    call_command(*arguments, stdout=io.StringIO())


@pytest.fixture
def pool(dibs, clock):
    dibs.telegram.add_chat(GROUP, type="supergroup")
    dibs.telegram.add_chat(CHANNEL)
    pool = make_pool(200, "meetup", title="Meetup", max_party=3)
    run("setpost", "meetup", "--list-guests")
    for chat in (GROUP, CHANNEL):
        run("announce", "meetup", f"--chat={chat}")
    return pool


@pytest.fixture
def post(dibs, clock):
    def after_a_while(chat=GROUP):
        clock.shift(6)
        dibs.drain()
        return as_text(message := dibs.telegram.messages(chat)[0]) | {"message": message}

    return after_a_while


def test_the_list_follows_the_slots_and_is_never_in_a_channel(dibs, pool, post, ann, bob):
    assert post()["text"].endswith("Whoever signs up is listed here by name.")
    dibs.say(ann, "/claim meetup 3"), dibs.say(bob, "/claim meetup 1")
    operating.grant(pool, "customer-17", ACTOR)
    assert post()["text"].endswith("\n\nWho is coming (5):\nAnn +2\nBob\n…and 1 more")
    assert "Bob" not in post(CHANNEL)["text"]
    dibs.say(ann, "/cancel meetup")
    assert post()["text"].endswith("Who is coming (2):\nBob\n…and 1 more")
    run("setpost", "meetup", "--no-list-guests")
    assert "Bob" not in post()["text"]
    run("setpost", "meetup", "--list-guests")
    call_off(pool, ACTOR)
    assert "signs up" not in post()["text"]


def test_a_name_stays_text(dibs, pool, post, telegram):
    name = "<a>t.me/x @spam /stop\u202e\u2028&"
    dibs.say(telegram.person(5, name), "/claim meetup 1")
    shown = post()
    assert covered(shown["text"], shown["entities"][-1]) == "<a>t.me/x @spam /stop &"
    assert shown["entities"][-1]["type"] == "code"
    assert all(e["offset"] < shown["entities"][-1]["offset"] for e in tappable(shown["message"]))


@pytest.mark.parametrize(("has_photo", "words"), [(False, 0), (False, 2500), (True, 700)])
def test_a_long_list_fits_and_counts_the_rest(dibs, pool, post, has_photo, words):
    change_design(pool, ACTOR, text="x" * words, photo_id=stored() if has_photo else None)
    people = Holder.objects.bulk_create(Holder(key=f"tg:{n}", name="😀" * 64) for n in range(1, 81))
    Claim.objects.bulk_create(Claim(pool=pool, holder=each, state="granted") for each in people)
    change_pool(pool, ACTOR, title="T" * 100)
    post()
    text = post()["text"]
    named = text.count("😀…")
    assert (named == MAX_NAMES, named > 0) == (not words, True)
    assert text.endswith(f"…and {80 - named} more")
    assert "x" * words in text
    assert units(text) <= (1024 if has_photo else 4096)


@pytest.mark.parametrize("no_buttons", [False, True])
def test_an_erased_name_leaves_the_post_and_every_copy_for_good(
    dibs, pool, post, clock, bob, no_buttons
):
    change_design(pool, ACTOR, no_buttons=no_buttons)
    zelda = dibs.telegram.person(5, "Zelda")
    dibs.say(zelda, "/claim meetup 1")
    assert "Zelda" in post()["text"]
    dibs.press(bob, "claim:meetup:1", post()["message"])
    # Long after its last event, and closed, a post is looked at only once a day.
    change_pool(pool, ACTOR, closes_at=pool.created_at)
    for _ in range(2):
        clock.shift(600)
        assert "Zelda" in post()["text"]
    operating.erase(Holder.objects.get(name="Zelda"), ACTOR)
    assert post()["text"].endswith("Who is coming (2):\nBob\n…and 1 more")
    copies = [*Message.objects.values_list("params"), *SeenUpdate.objects.values_list()]
    assert "Zelda" not in str(copies)
    dibs.say(zelda, "/mine")
    change_pool(pool, ACTOR, title="Renamed")
    assert "Zelda" not in post()["text"]


def test_the_choice_is_in_the_admin_and_the_api_and_goes_with_a_copy(db):
    pool, api = make_pool(), Caller("shop")
    submit(logged_in("ada", "Operator"), under(pool, "post/"), lists_guests="on")
    assert design_of(copy_pool(pool, "next", ACTOR)).lists_guests
    assert api.get("pools/drop/post/").json()["lists_guests"]
    assert not api.send("PATCH", "pools/drop/post/", {"lists_guests": False}).json()["lists_guests"]
