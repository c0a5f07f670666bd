import json

import pytest

from bot.gates import membership
from bot.gates.models import Gate
from bot.gates.watching import refresh_gates
from bot.inbox import intake
from bot.inbox.intake import Intake
from bot.sandbox import Cut, Error, Stall
from bot.telegram.outcomes import Outcome, Verdict
from bot.telegram.updates import parse_update
from pools.lifecycle import change_pool, create_pool
from pools.models import Claim
from tests.support.driver import buttons
from tests.support.waiting import wait_until

CLUB = -1001234


@pytest.fixture
def pool(dibs):
    dibs.telegram.add_chat(CLUB, title="The Club", username="theclub")
    return create_pool("keys", "test", capacity=1, required_chat=str(CLUB))


def member(dibs, user_id):
    person = dibs.telegram.person(user_id)
    person.join(CLUB, deliver=False)
    return person


def checks(dibs):
    return len(dibs.telegram.calls_to("getChatMember"))


def test_a_stranger_is_told_where_to_join_and_can_then_claim(dibs, pool):
    refresh_gates()
    person = dibs.telegram.person(7)
    (refusal,) = dibs.say(person, "/claim keys")
    assert "Join @theclub first" in refusal["text"]
    assert buttons(refusal)["Join"]["url"] == "https://t.me/theclub"
    assert not Claim.objects.exists()
    person.join(CLUB, deliver=False)
    assert "You got it" in dibs.press(person, buttons(refusal)["Try again"])["text"]


@pytest.mark.parametrize("waitlist", [False, True])
@pytest.mark.parametrize(
    "fault", [Error(400, "Bad Request: PARTICIPANT_ID_INVALID"), Error(500), Cut(), Stall(1)]
)
def test_could_not_check_neither_grants_nor_accuses(dibs, pool, monkeypatch, fault, waitlist):
    monkeypatch.setattr(membership, "TIMEOUT", 0.3)
    change_pool(pool, "test", waitlist=waitlist, capacity=int(not waitlist))
    dibs.telegram.fail("getChatMember", fault)
    words = "could not check" if "PARTICIPANT" in repr(fault) else "keeps its turn"
    assert words in dibs.press(member(dibs, 7), "claim:keys")["text"]
    assert not Claim.objects.exists()


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ({"status": "creator"}, True),
        ({"status": "restricted", "is_member": True}, True),
        ({"status": "restricted", "is_member": False}, False),
        ({"status": "kicked"}, False),
        ({"status": "something new"}, None),
    ],
)
def test_each_status_has_its_meaning(result, verdict):
    assert membership._membership("-1", Outcome(Verdict.SENT, result=result)).member is verdict


def test_no_check_is_made_that_could_change_nothing(dibs, pool):
    change_pool(pool, "test", capacity=2)
    winner, stranger = member(dibs, 7), dibs.telegram.person(9)
    refused = stranger.press("claim:keys", deliver=False)
    dibs.post(refused)
    dibs.press(winner, "claim:keys")
    assert checks(dibs) == 2
    dibs.post(refused)
    assert "already yours" in dibs.press(winner, "claim:keys")["text"]
    change_pool(pool, "test", capacity=1)
    assert "Sold out" in dibs.press(member(dibs, 8), "claim:keys")["text"]
    assert checks(dibs) == 2


def test_a_slot_that_frees_after_a_skipped_check_is_not_granted(dibs, pool, monkeypatch):
    change_pool(pool, "test", capacity=0)
    record = intake.record

    def free_a_slot_first(batch, *limits):
        change_pool(pool, "test", capacity=1)
        return record(batch, *limits)

    monkeypatch.setattr(intake, "record", free_a_slot_first)
    assert "keeps its turn" in dibs.press(member(dibs, 7), "claim:keys")["text"]
    assert not Claim.objects.exists()


def test_a_slow_telegram_holds_up_no_other_pool(transactional_db, dibs, pool, monkeypatch):
    monkeypatch.setattr(membership, "SLOW_SECONDS", 0)
    create_pool("open", "test", capacity=1)
    dibs.telegram.fail("getChatMember", Stall(30), times=100)
    writer = Intake()

    def press(user_id, slug):
        update = dibs.telegram.person(user_id).press(f"claim:{slug}", deliver=False)
        return writer.submit(parse_update(json.dumps(update).encode()))

    gated = [press(user_id, "keys") for user_id in range(1, 21)]
    assert "You got it" in press(99, "open").result(10)["text"]
    wait_until(
        lambda: sum(not result.done() for result in gated) == membership.MAX_WAITING_WHEN_SLOW, 2
    )
    assert all("keeps its turn" in result.result(10)["text"] for result in gated)
    writer.close()


def test_the_operator_learns_that_the_bot_is_no_admin(dibs, pool):
    dibs.telegram.add_chat(-1005, title="Other", bot_is_admin=False)
    other = create_pool("other", "test", capacity=1, required_chat="-1005")
    create_pool("lost", "test", capacity=1, required_chat="@nosuchchat")
    refresh_gates()
    assert {gate.chat for gate in Gate.objects.exclude(problem="")} == {"-1005", "@nosuchchat"}
    change_pool(other, "test", required_chat="")
    refresh_gates(only_new=True)
    assert not Gate.objects.filter(pk="-1005").exists()


def test_no_check_is_made_for_as_long_as_a_429_says(dibs, pool):
    dibs.telegram.fail("getChatMember", Error(429, retry_after=60))
    for user_id in (7, 8):
        assert "keeps its turn" in dibs.press(member(dibs, user_id), "claim:keys")["text"]
    assert checks(dibs) == 1
