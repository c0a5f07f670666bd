import logging

import pytest

from bot.models import Attempt, Contact, Message, Pace
from bot.outbox import pacing, sender, settling
from bot.posts import publishing
from bot.posts.models import Post
from bot.retention import prune
from bot.sandbox import Cut, Error, Stall
from bot.telegram.outcomes import Outcome, Verdict
from pools.lifecycle import create_pool
from pools.models import Claim, Pool


def states():
    return list(Message.objects.order_by("pk").values_list("state", flat=True))


def calls(dibs):
    return len(dibs.telegram.calls_to("sendMessage"))


@pytest.mark.parametrize("fault", [Stall(2), Cut(), Error(500, accepted=True)])
def test_a_send_that_may_have_arrived_is_never_repeated(dibs, queue, settings, clock, fault):
    """Field case 8."""
    settings.TELEGRAM_READ_TIMEOUT = 0.5
    dibs.telegram.fail("sendMessage", fault)
    queue()
    dibs.drain()
    clock.shift(3600)
    dibs.drain()
    assert (states(), calls(dibs)) == (["unknown"], 1)
    assert Attempt.objects.get().result == "unknown"


def test_an_outage_is_ridden_out_with_few_attempts_and_each_message_goes_once(dibs, queue, clock):
    """Field case 9."""
    for chat_id in range(1, 6):
        queue(chat_id)
    dibs.telegram.refuse_connections()
    for _ in range(60):
        dibs.drain()
        clock.shift(1)
    assert states() == ["queued"] * 5
    assert Pace.current().trouble == "unreachable"
    assert 8 < Attempt.objects.count() < 20
    dibs.telegram.accept_connections()
    clock.shift(pacing.LONGEST_BACKOFF)
    dibs.drain()
    assert (states(), calls(dibs), Pace.current().trouble) == (["sent"] * 5, 5, "")


def test_a_refused_token_holds_the_queue_and_fails_nothing(dibs, queue, settings, clock):
    settings.TELEGRAM_BOT_TOKEN = "4242:revoked"
    queue()
    dibs.drain()
    assert (states(), Pace.current().trouble) == (["queued"], "unauthorized")
    settings.TELEGRAM_BOT_TOKEN = dibs.telegram.token
    clock.shift(1)
    dibs.drain()
    assert states() == ["sent"]


def test_a_400_fails_for_good(dibs, queue):
    dibs.telegram.fail("sendMessage", Error(400, "Bad Request: chat not found"))
    queue()
    dibs.drain()
    assert Message.objects.values_list("state", "error").get() == (
        "failed",
        "Bad Request: chat not found",
    )


def test_a_blocked_winner_keeps_the_slot_and_finds_it_on_coming_back(dibs):
    """Field case 11."""
    create_pool("keys", "test", codes=["K-1", "K-2", "K-3"])
    people = [dibs.telegram.person(n) for n in (1, 2, 3)]
    for person in people:
        dibs.post(person.say("/claim keys", deliver=False))
    dibs.post(people[1].say("/help", deliver=False))
    people[1].block(deliver=False)
    dibs.drain()
    assert states() == ["sent", "failed", "sent", "cancelled"]
    assert Contact.objects.get(blocked=True).chat_id == 2
    assert Claim.objects.filter(state="granted").count() == 3
    dibs.post(people[1].unblock(deliver=False))
    assert not Contact.objects.filter(blocked=True).exists()
    assert "K-2" in dibs.say(people[1], "/mine")[0]["text"]


def test_a_403_from_before_the_person_came_back_is_stale(dibs):
    person = dibs.telegram.person(7)
    dibs.post(person.say("/help", deliver=False))
    (attempt,) = pacing.lease(10)
    dibs.post(person.say("/start", deliver=False))
    settling.settle([(attempt, Outcome(Verdict.REFUSED, status=403, error="bot was blocked"))])
    assert not Contact.objects.get().blocked
    assert states() == ["failed", "queued"]


def test_never_having_started_the_bot_is_not_blocking_it(dibs):
    dibs.post(dibs.telegram.person(7).say("/help", deliver=False))
    error = Error(403, "Forbidden: bot can't initiate conversation with a user")
    dibs.telegram.fail("sendMessage", error)
    dibs.drain()
    assert (states(), Contact.objects.get().blocked) == (["failed"], False)


def test_everything_follows_a_group_that_became_a_supergroup(dibs, queue):
    """Field case 12."""
    dibs.telegram.add_chat(-4001, type="group")
    pool = create_pool("seats", "test", capacity=1, required_chat="-4001")
    publishing.announce(pool, -4001, "test")
    queue(-4001)
    dibs.telegram.migrate_chat(-4001, -1004001)
    dibs.drain()
    assert states() == ["sent", "sent"]
    assert len(dibs.telegram.messages(-1004001)) == 2
    assert (Post.objects.get().chat_id, Pool.objects.get().required_chat) == (-1004001, "-1004001")


def test_the_token_is_in_no_log_and_no_row(dibs, queue, settings, caplog, clock):
    """Field case 16."""
    settings.TELEGRAM_READ_TIMEOUT = 0.5
    caplog.set_level(logging.DEBUG)
    for fault in (None, Error(500), Stall(2), Cut()):
        if fault:
            dibs.telegram.fail("sendMessage", fault)
        queue()
        dibs.drain()
    dibs.telegram.refuse_connections()
    queue()
    dibs.drain()
    assert states() == ["sent", "unknown", "unknown", "unknown", "queued"]
    rows = [list(model.objects.values()) for model in (Message, Attempt, Pace)]
    assert "TimeoutError" in caplog.text
    assert dibs.telegram.token.partition(":")[2] not in caplog.text + str(rows)


def test_only_settled_messages_are_pruned(dibs, queue, clock):
    dibs.telegram.add_chat(-1005)
    publishing.announce(create_pool("seats", "test", capacity=1), -1005, "test")
    dibs.drain()
    for fault in (Error(400), Cut()):
        dibs.telegram.fail("sendMessage", fault)
        queue()
        dibs.drain()
    queue()
    dibs.drain()
    queue()
    clock.shift(89 * 86400)
    assert prune()["messages"] == 0
    clock.shift(2 * 86400)
    assert prune()["messages"] == 2
    assert (states(), Attempt.objects.count()) == (["sent", "unknown", "queued"], 2)


def test_an_outage_of_5xx_does_not_turn_the_whole_queue_unknown(dibs, queue, clock, monkeypatch):
    monkeypatch.setattr(sender, "OUTAGE_AFTER", 4)
    monkeypatch.setattr(sender, "MAX_IN_FLIGHT", 2)
    dibs.telegram.fail("sendMessage", Error(502, html=True), times=5)
    for chat_id in range(1, 11):
        queue(chat_id)
    dibs.drain()
    assert (states().count("unknown"), Pace.current().trouble) == (4, "unknown")
    for _ in range(2):
        clock.shift(pacing.LONGEST_BACKOFF)
        dibs.drain()
    assert (states(), Pace.current().trouble) == (["unknown"] * 5 + ["sent"] * 5, "")
