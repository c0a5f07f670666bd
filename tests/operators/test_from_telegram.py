"""Linking an account, and what a linked operator can ask of the bot."""

import re

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, User

from bot.guests.listing import MAX_GUESTS
from bot.models import Message
from bot.operators.models import OperatorLink
from config.console.recovery import reset_login
from config.deployment.restoring import freeze
from pools import operating
from pools.claiming import claim_slot
from pools.lifecycle import call_off, change_pool
from pools.models import Claim, Holder, Pool
from tests.config.accounts import logged_in, read, told
from tests.pools.rig import ACTOR, ask, fresh, make_pool
from tests.questions.rig import renumbered, tap
from tests.support.driver import buttons

PAGE, ROOM = "/admin/telegram/", -1007
REFUSED = "Your login may not do that."


def invitation(client):
    return re.search(r'value="(/start \w+)"', client.post(PAGE).text)[1]


def say(dibs, person, text):
    return "\n".join(message["text"] for message in dibs.say(person, text))


def is_a_stranger(dibs, person):
    return say(dibs, person, "/manage meetup").startswith("/pools – ")


@pytest.fixture
def pool(dibs):
    return make_pool(4, "meetup", title="Meetup", waitlist=True, max_party=3)


@pytest.fixture
def console(dibs, pool, ann):
    client = logged_in("ada", "Operator")
    assert "linked to the login ada" in say(dibs, ann, invitation(client))
    return client


def test_an_invitation_works_once_for_ten_minutes_and_only_in_private(dibs, pool, ann, bob, clock):
    client = logged_in("ada", "Operator")
    dibs.telegram.add_chat(ROOM, type="supergroup")
    replaced, shown = invitation(client), invitation(client)
    dibs.say(bob, shown, chat_id=ROOM)
    for command in (replaced, shown):
        assert "used up or has run out" in say(dibs, bob, command)
    late = invitation(client)
    clock.shift(601)
    assert "used up or has run out" in say(dibs, bob, late)
    good = invitation(client)
    assert good.split()[1] not in str(OperatorLink.objects.values_list())
    dibs.say(ann, good)
    assert "used up or has run out" in say(dibs, bob, good)
    assert (is_a_stranger(dibs, ann), is_a_stranger(dibs, bob)) == (False, True)
    assert "Linked to <b><bdi>Ann" in read(client, PAGE)


def test_counts_and_the_guest_list(dibs, pool, console, ann, telegram):
    dibs.say(telegram.person(5, "<b>t.me/x\u202e /stop", username="eve"), "/claim meetup 3")
    claim_slot(pool, "customer-17", ACTOR), ask(pool, 9)
    Claim.objects.filter(party=3).update(checked_in_at=pool.created_at)
    (pools,) = dibs.say(ann, "/manage")
    _, (card,) = tap(dibs, ann, pools, "Meetup (meetup)")
    assert card["text"].splitlines() == [
        *("Meetup", "Full, with a waitlist", "", "Taken: 4 of 4", "People with a slot: 4"),
        *("Yet to accept or pay: 0", "Waiting: 1", "Let in at the door: 3"),
    ]
    assert say(dibs, ann, "/counts Meetup") == card["text"]
    _, (listed,) = tap(dibs, ann, card, "Guest list")
    names = "1. <b>t.me/x /stop +2 @eve ✓\n2. customer-17"
    assert listed["text"] == f"Meetup\nWho is coming (4):\n{names}"
    assert listed["entities"] == [{"type": "code", "offset": 26, "length": len(names)}]
    assert "no pool by that name" in say(dibs, ann, "/guests other")


def test_a_long_guest_list_is_split_and_loses_its_names_with_an_erasure(dibs, console, ann):
    pool = make_pool(MAX_GUESTS + 3, "big")
    people = Holder.objects.bulk_create(
        Holder(key=f"tg:{100 + n}", name=f"Guest{n}x" + "😀" * 90) for n in range(MAX_GUESTS + 2)
    )
    first = ask(pool, 99).claim.holder
    Claim.objects.bulk_create(Claim(pool=pool, holder=each, state="granted") for each in people)
    text = say(dibs, ann, "/guests big")
    assert re.findall(r"^(\d+)\. ", text, re.M) == [str(n + 1) for n in range(MAX_GUESTS)]
    assert text.endswith("…and 3 more")
    dibs.post(ann.say("/guests big", deliver=False))
    operating.erase(first, ACTOR)
    assert "Guest" not in str(list(Message.objects.values_list("params")))
    assert not Message.objects.filter(state="queued", chat_id=ann.id).exists()


def test_pausing_names_the_operator_in_the_ledger_and_the_history(dibs, pool, console, ann):
    (card,) = dibs.say(ann, "/pause meetup")
    assert (fresh(pool).paused, card["text"].splitlines()[1]) == (True, "Paused")
    dibs.say(ann, "/pause meetup")
    tap(dibs, ann, card, "Resume")
    assert list(
        pool.events.filter(kind="changed").order_by("pk").values_list("reason", "actor")
    ) == [
        ("paused", "admin:ada via Telegram"),
        ("resumed", "admin:ada via Telegram"),
    ]
    assert LogEntry.objects.latest("pk").change_message == "Resumed from Telegram."


def test_a_late_command_or_an_old_button_changes_nothing(dibs, pool, console, ann):
    claim = ann.say("/claim meetup 1", deliver=False)
    pause, resume = (ann.say(f"/{verb} meetup", deliver=False) for verb in ("pause", "resume"))
    for update in (resume, pause, renumbered(pause), claim):
        dibs.post(update)
    assert (fresh(pool).paused, fresh(pool).taken) == (False, 1)
    card = dibs.say(ann, "/manage meetup")[-1]
    dibs.post(press := ann.tap(card, "Pause", deliver=False))
    change_pool(pool, ACTOR, paused=False)
    assert "I changed nothing" in dibs.post(renumbered(press))["text"]
    assert not fresh(pool).paused


def test_what_needs_the_admin_is_refused(dibs, pool, console, ann):
    dibs.telegram.add_chat(ROOM, type="supergroup")
    dibs.say(ann, "/guests meetup", chat_id=ROOM)
    assert dibs.telegram.messages(ROOM)[0]["text"] == "Ask me that in our private chat."
    Pool.objects.update(paused=True, stock_in_doubt=True)
    assert "may have been given out" in say(dibs, ann, "/resume meetup")
    call_off(pool, ACTOR)
    assert say(dibs, ann, "/resume meetup") == "Meetup has been called off."
    assert fresh(pool).paused


def test_the_role_counts_as_it_is_at_that_moment(dibs, pool, console, ann, bob):
    (card,) = dibs.say(ann, "/manage meetup")
    user = User.objects.get()
    assert "out of date" in dibs.press(bob, buttons(card)["Pause"])["text"]
    user.groups.set([Group.objects.get(name="Viewer")])
    assert (tap(dibs, ann, card, "Pause")[0], say(dibs, ann, "/pause meetup")) == (REFUSED, REFUSED)
    assert list(buttons(dibs.say(ann, "/manage meetup")[0])) == ["Count again", "Guest list"]
    for closed in ("is_active", "is_staff"):
        User.objects.update(**{"is_active": True, "is_staff": True, closed: False})
        assert tap(dibs, ann, card, "Guest list") == (REFUSED, [])
    User.objects.update(is_staff=True)
    user.groups.set([Group.objects.get(name="Door")])
    assert [say(dibs, ann, text) for text in ("/manage", "/guests meetup")] == [REFUSED] * 2
    assert console.get(PAGE).status_code == 403
    assert not fresh(pool).paused


@pytest.mark.parametrize(
    "way", ["bot", "page", "superuser", "reset", "password", "erasure", "restore"]
)
def test_a_link_ends(dibs, console, ann, admin_client, way):
    user = User.objects.get(username="ada")
    match way:
        case "bot":
            assert "no longer linked" in say(dibs, ann, "/unlink")
        case "page":
            assert "No Telegram account" in told(console.post(PAGE, {"unlink": ""}))
        case "superuser":
            assert "tg:1" in read(admin_client, "/admin/auth/user/")
            admin_client.post(f"/admin/auth/user/{user.pk}/do/unlink_telegram/")
        case "reset":
            assert "Telegram account is unlinked" in reset_login(user)
        case "password":
            user.set_password("another one")
            user.save()
            assert "password has changed" in say(dibs, ann, "/pause meetup")
        case "erasure":
            operating.erase(Holder.objects.get(), ACTOR)
        case "restore":
            freeze()
    assert not OperatorLink.objects.exists()


def test_an_account_belongs_to_one_login(dibs, console, ann):
    dibs.say(ann, invitation(logged_in("vic", "Viewer")))
    assert say(dibs, ann, "/pause meetup") == REFUSED
    assert "No account is linked" in read(console, PAGE)
