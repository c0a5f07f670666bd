"""Claims whose membership Telegram does not confirm in time."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.gates import settling
from bot.gates.models import KeptClaim
from bot.inbox.recording import Incoming, record
from bot.models import Message
from bot.sandbox import Error
from bot.telegram.updates import parse_update
from pools.audit import audit
from pools.lifecycle import change_pool, create_pool
from pools.links.issuing import issue
from pools.links.payloads import JOINT
from pools.models import Claim, Holder
from pools.operating import erase
from tests.gates.test_checking import CLUB, checks, member
from tests.support.load import channel_press


@pytest.fixture
def pool(dibs):
    dibs.telegram.add_chat(CLUB, title="The Club", username="theclub")
    return create_pool("keys", "test", capacity=2, required_chat=str(CLUB))


def flood(dibs, seconds=60):
    dibs.telegram.fail("getChatMember", Error(429, retry_after=seconds))


def ask(dibs, *people):
    for person in people:
        (reply,) = dibs.say(person, "/claim keys")
        assert "keeps its turn" in reply["text"]


def settle(dibs):
    settling.settle_kept_claims()
    dibs.drain()


def claims():
    return list(Claim.objects.order_by("pk").values_list("holder__key", "state"))


def test_after_a_429_the_first_members_win_and_no_more_are_checked_than_needed(dibs, pool):
    people = [member(dibs, 7), dibs.telegram.person(8), *(member(dibs, n) for n in (9, 10, 11))]
    flood(dibs)
    ask(dibs, *people, people[0])
    assert (claims(), checks(dibs)) == ([], 1)
    settle(dibs)
    assert claims() == [("tg:7", "granted"), ("tg:9", "granted")]
    last_words = ["You got it", "Join @theclub", "You got it", "Sold out", "Sold out"]
    for person, words in zip(people, last_words, strict=True):
        assert words in person.messages[-1]["text"]
    assert (checks(dibs), KeptClaim.objects.count(), audit()) == (4, 0, [])


@pytest.mark.parametrize(("capacity", "served_at_once"), [(1, []), (2, [("tg:8", "granted")])])
def test_a_later_member_passes_only_if_there_is_room_for_both(dibs, pool, capacity, served_at_once):
    change_pool(pool, "test", capacity=capacity)
    dibs.telegram.fail("getChatMember", Error(500))
    ask(dibs, member(dibs, 7))
    dibs.say(member(dibs, 8), "/claim keys")
    assert claims() == served_at_once
    settle(dibs)
    assert claims() == [*served_at_once, ("tg:7", "granted")]


def test_a_member_does_not_pass_an_unchecked_one_in_the_same_commit(dibs, pool):
    change_pool(pool, "test", capacity=1)
    batch = [
        Incoming(parse_update(json.dumps(channel_press(n, n, "keys")).encode())) for n in (7, 8)
    ]
    for each, found in zip(batch, (None, True), strict=True):
        each.read()
        each.request.member = found
    likely, unlikely = record(batch)
    assert claims() == []
    assert likely["url"].endswith("?start=keys")
    assert "Ask again in a minute" in unlikely["text"]


def test_someone_who_never_started_the_bot_wins_and_finds_the_slot_there(dibs, pool):
    person = member(dibs, 7)
    flood(dibs)
    dibs.post(channel_press(1, 7, "keys"))
    settle(dibs)
    assert (claims(), Message.objects.count()) == ([("tg:7", "granted")], 0)
    assert "You got it" in dibs.say(person, "/start keys")[-1]["text"]


@pytest.mark.parametrize("is_checked", [True, False])
@pytest.mark.parametrize(("again", "party"), [("/start keys", 3), ("/claim keys 2", 2)])
def test_asking_again_changes_only_what_it_names(dibs, pool, is_checked, again, party):
    change_pool(pool, "test", capacity=20, max_party=4)
    person = member(dibs, 7)
    dibs.telegram.fail("getChatMember", Error(500), times=1 if is_checked else 2)
    dibs.post(channel_press(1, 7, f"keys{JOINT}radio:3"))
    dibs.say(person, again)
    assert Claim.objects.exists() == is_checked
    settle(dibs)
    assert list(Claim.objects.values_list("party", "source")) == [(party, "radio")]


def test_a_size_that_is_named_during_the_check_counts(dibs, pool, monkeypatch):
    change_pool(pool, "test", capacity=20, max_party=4)
    person, check = member(dibs, 7), settling.check_members
    dibs.telegram.fail("getChatMember", Error(500), times=2)
    dibs.say(person, "/claim keys 4")

    def check_slowly(*given, **how):
        dibs.say(person, "/claim keys 2")
        return check(*given, **how)

    monkeypatch.setattr(settling, "check_members", check_slowly)
    settle(dibs)
    assert Claim.objects.get().party == 2


def test_the_waitlist_keeps_their_order_though_the_first_check_fails_again(dibs, pool, monkeypatch):
    change_pool(pool, "test", capacity=0, waitlist=True)
    flood(dibs)
    ask(dibs, member(dibs, 7), member(dibs, 8))
    check = settling.check_members
    with monkeypatch.context() as patch:
        patch.setattr(
            settling,
            "check_members",
            lambda *given, **how: check(*given, **how) | {7: settling.NOT_ASKED},
        )
        settle(dibs)
    assert claims() == []
    KeptClaim.objects.update(due_at=timezone.now())
    settle(dibs)
    assert claims() == [("tg:7", "waiting"), ("tg:8", "waiting")]


def test_telegram_is_left_alone_for_as_long_as_it_says_and_not_waited_for_for_ever(
    dibs, pool, time_machine
):
    person = member(dibs, 7)
    dibs.telegram.fail("getChatMember", Error(429, retry_after=60), times=9)
    ask(dibs, person)
    settle(dibs)
    time_machine.move_to(timezone.now() + timedelta(seconds=50))
    settle(dibs)
    assert checks(dibs) == 2
    time_machine.shift(settling.PATIENCE)
    settle(dibs)
    assert "could not check" in person.messages[-1]["text"]
    assert (claims(), KeptClaim.objects.count()) == ([], 0)


def test_a_cancel_or_an_erasure_withdraws_it(dibs, pool):
    ann, bob = member(dibs, 7), member(dibs, 8)
    flood(dibs)
    ask(dibs, ann, bob)
    assert "withdrawn" in dibs.say(ann, "/cancel keys")[0]["text"]
    erase(Holder.objects.get(key="tg:8"), "test")
    settle(dibs)
    assert claims() == []


def test_a_party_and_a_campaigns_tag_are_kept_too(dibs, pool):
    change_pool(pool, "test", capacity=3, max_party=2)
    flood(dibs)
    dibs.say(member(dibs, 7), "/claim keys 2")
    dibs.say(member(dibs, 8), f"/start keys{JOINT}poster")
    settle(dibs)
    assert list(Claim.objects.order_by("pk").values_list("party", "source")) == [
        (2, ""),
        (1, "poster"),
    ]


def test_a_personal_link_waits_for_the_first_who_opened_it(dibs, pool, monkeypatch):
    change_pool(pool, "test", capacity=5, personal_only=True)
    start = f"/start {issue(pool, 'customer')[0].token}"
    owner, friend = member(dibs, 7), member(dibs, 8)
    dibs.telegram.fail("getChatMember", Error(500))
    dibs.say(owner, start)
    dibs.say(friend, start)
    check = settling.check_members
    with monkeypatch.context() as patch:
        patch.setattr(
            settling,
            "check_members",
            lambda *given, **how: check(*given, **how) | {7: settling.NOT_ASKED},
        )
        settle(dibs)
    assert claims() == []
    KeptClaim.objects.update(due_at=timezone.now())
    settle(dibs)
    assert list(Claim.objects.values_list("holder__key", "ref")) == [("tg:7", "customer")]
    assert "used" in friend.messages[-1]["text"]


def test_opening_somebody_elses_link_costs_no_place(dibs, pool):
    start, ann = f"/start {issue(pool, 'customer')[0].token}", member(dibs, 7)
    dibs.say(member(dibs, 8), start)
    flood(dibs)
    ask(dibs, ann)
    assert "used" in dibs.say(ann, start)[0]["text"]
    settle(dibs)
    assert claims() == [("tg:8", "granted"), ("tg:7", "granted")]
