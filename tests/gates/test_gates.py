from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.utils import timezone

from bot.gates import findings, membership, watching
from bot.gates.invitations import invitations
from bot.gates.models import Gate
from bot.sandbox import Error
from pools.audit import audit
from pools.lifecycle import call_off, change_pool, copy_pool, create_pool
from pools.models import Claim, Pool
from tests.support.driver import buttons

GAMES, USURPER = -1001234567890, -1009
GROUP, SUPERGROUP = -4001, -1004001
NOT_FOUND = Error(400, "Bad Request: chat not found")


@pytest.fixture
def pool(dibs):
    dibs.telegram.add_chat(GAMES, title="Games", username="games")
    return create_pool("keys", "test", capacity=9, required_chat="@games")


def lose_the_name(telegram, new_name="arcade"):
    telegram.rename_chat(GAMES, title="Arcade", username=new_name)
    telegram.add_chat(USURPER, title="Usurper", username="games")


def claims(dibs, user_id, chat=None, slug="keys"):
    """Whether a person who is in this chat alone gets a slot."""
    person = dibs.telegram.person(user_id)
    if chat:
        person.join(chat, deliver=False)
    dibs.press(person, f"claim:{slug}")
    return Claim.objects.filter(pool__slug=slug, holder__key=f"tg:{user_id}").exists()


def required(slug="keys"):
    return Pool.objects.get(slug=slug).required_chat


@pytest.mark.parametrize("first_seen_by", ["a chore", "a member", "a stranger"])
def test_the_gate_follows_a_renamed_chat(dibs, pool, first_seen_by):
    """Field case 26."""
    if first_seen_by == "a chore":
        watching.refresh_gates(only_new=True)
    else:
        claims(dibs, 1, GAMES if first_seen_by == "a member" else None)
    lose_the_name(dibs.telegram)
    assert claims(dibs, 2, GAMES)
    outsider = dibs.telegram.person(3)
    outsider.join(USURPER, deliver=False)
    (refusal,) = dibs.say(outsider, "/claim keys")
    assert "@arcade" in refusal["text"]
    assert buttons(refusal)["Join"]["url"] == "https://t.me/arcade"
    assert not Claim.objects.filter(holder__key="tg:3").exists()
    assert audit() == []


@pytest.mark.parametrize(
    ("join_url", "new_name", "expected"),
    [
        ("", "", ("Arcade", "")),
        ("https://t.me/Games", "", ("Arcade", "")),
        ("https://t.me/games/5", "arcade", ("@arcade", "https://t.me/arcade")),
        ("https://t.me/+invite", "arcade", ("@arcade", "https://t.me/+invite")),
        ("https://t.me/howtojoin", "arcade", ("@arcade", "https://t.me/howtojoin")),
    ],
)
def test_no_invitation_leads_to_the_new_owner_of_a_name(dibs, pool, join_url, new_name, expected):
    change_pool(pool, "test", join_url=join_url)
    watching.refresh_gates()
    lose_the_name(dibs.telegram, new_name)
    watching.refresh_gates()
    (invitation,) = invitations(Pool.objects.get())
    assert (invitation.name, invitation.url) == expected


def test_a_copy_means_the_same_chat_and_a_new_pool_the_new_owner(dibs, pool):
    watching.refresh_gates()
    lose_the_name(dibs.telegram)
    copy_pool(Pool.objects.get(), "copy", "test")
    create_pool("later", "test", capacity=1, required_chat="@games")
    watching.refresh_gates(only_new=True)
    assert list(map(required, ["keys", "copy", "later"])) == [str(GAMES), str(GAMES), str(USURPER)]


@pytest.mark.parametrize("end", ["closed", "called off"])
def test_a_pool_that_ended_before_it_was_pinned_still_means_its_chat(dibs, pool, end):
    if end == "closed":
        Pool.objects.update(closes_at=timezone.now() - timedelta(days=1))
    else:
        call_off(pool, "test")
    watching.refresh_gates()
    lose_the_name(dibs.telegram)
    watching.refresh_gates()
    assert required() == str(GAMES)
    if end == "closed":
        change_pool(pool, "test", closes_at=None)
        assert (claims(dibs, 1, GAMES), claims(dibs, 2, USURPER)) == (True, False)


def test_pinning_leaves_a_chat_that_an_operator_named_meanwhile(dibs, pool):
    found = watching.look_up("@games")
    change_pool(pool, "test", required_chat="@other")
    watching.note_chat("@games", found)
    assert required() == "@other"


@pytest.mark.parametrize("seen_by", ["a check", "a chore", "an announcement"])
def test_the_gate_follows_a_group_that_became_a_supergroup(dibs, seen_by):
    """Field case 27."""
    dibs.telegram.add_chat(GROUP, type="group")
    create_pool("keys", "test", capacity=9, required_chat=str(GROUP))
    watching.refresh_gates()
    dibs.telegram.migrate_chat(GROUP, SUPERGROUP, deliver=False)
    if seen_by == "a chore":
        watching.refresh_gates()
    elif seen_by == "an announcement":
        call_command("announce", "keys", f"--chat={GROUP}")
    assert required() == str(GROUP if seen_by == "a check" else SUPERGROUP)
    assert (claims(dibs, 1, SUPERGROUP), claims(dibs, 2)) == (True, False)
    watching.refresh_gates()
    assert required() == str(SUPERGROUP)
    assert [(each.chat, each.trouble) for each in Gate.objects.all()] == [(str(SUPERGROUP), "")]


def test_stray_errors_are_no_trouble(dibs, pool, monkeypatch):
    monkeypatch.setattr(findings, "WRITE_SECONDS", 0)
    dibs.telegram.fail("getChatMember", NOT_FOUND)
    watching.refresh_gates()
    for user_id in range(1, 5):
        assert Gate.objects.get().trouble == ""
        dibs.telegram.fail("getChatMember", NOT_FOUND)
        assert not claims(dibs, user_id, GAMES)
        assert (Gate.objects.get().failures, Gate.objects.get().trouble) == (1, "")
        assert claims(dibs, user_id, GAMES)


def test_a_rush_costs_few_writes_and_few_calls_for_the_name(dibs, pool, monkeypatch):
    monkeypatch.setattr(findings, "WRITE_SECONDS", 600)
    monkeypatch.setattr(membership, "NAME_SECONDS", 600)
    watching.refresh_gates()
    looks = len(dibs.telegram.calls_to("getChat"))
    dibs.telegram.fail("getChatMember", NOT_FOUND, times=8)
    for user_id in range(1, 9):
        claims(dibs, user_id)
    assert Gate.objects.get().failures == Gate.MANY_FAILURES
    for user_id in range(1, 9):
        claims(dibs, user_id)
    assert Gate.objects.get().failures == 0
    assert len(dibs.telegram.calls_to("getChat")) == looks + 1


def test_a_finding_that_cannot_be_written_fails_no_claim(dibs, pool, monkeypatch):
    def refuse(*args):
        raise OperationalError("lock timeout")

    monkeypatch.setattr(watching, "note_chat", refuse)
    assert claims(dibs, 1, GAMES)


def test_failures_that_nobody_meets_again_are_forgotten(dibs, pool):
    watching.refresh_gates()
    watching.note_failures(str(GAMES), 3, "Bad Request: user not found", 404)
    watching.refresh_gates()
    assert Gate.objects.get().trouble == "Bad Request: user not found"
    Gate.objects.update(failed_at=timezone.now() - watching.FAILURES_LAST)
    watching.refresh_gates()
    assert (Gate.objects.get().trouble, Gate.objects.get().failed_for) == ("", None)
