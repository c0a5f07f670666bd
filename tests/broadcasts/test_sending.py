import io
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.test import override_settings
from django.utils import timezone

from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from bot.management.commands import broadcast as command
from bot.models import Chore, Message, Pace
from bot.outbox import pacing, unknown
from bot.retention import prune
from bot.sandbox import Cut, Error
from pools.lifecycle import create_pool
from pools.models import Holder
from pools.operating import erase, set_banned
from tests.bot.outbox.conftest import clock as clock


@pytest.fixture
def people(dibs, monkeypatch):
    monkeypatch.setattr(running, "CHUNK", 2)
    crowd = [dibs.telegram.person(n) for n in range(1, 6)]
    for person in crowd:
        dibs.say(person, "/start")
    return crowd


def broadcast(*flags):
    output = io.StringIO()
    call_command("broadcast", "--key=hello", *flags, stdout=output)
    return output.getvalue()


def copies(people):
    return [[message["text"] for message in person.messages].count("News") for person in people]


def test_the_same_key_never_sends_twice_even_after_pruning(dibs, people, clock):
    assert "Queued for 5 recipients" in broadcast("--text=<b>News</b>")
    assert "Nothing more is queued" in broadcast("--text=<b>News</b>")
    dibs.drain()
    clock.shift(100 * 86400)
    prune()
    assert "another text" in broadcast("--text=News")
    dibs.drain()
    assert copies(people) == [1] * 5
    assert people[0].messages[-1]["entities"] == [{"type": "bold", "offset": 0, "length": 4}]
    assert "hello is done: 0 queued, 0 sending, 5 sent" in broadcast()


def test_stop_opts_out_even_of_what_is_already_queued(dibs, people):
    dibs.say(people[0], "/stop")
    broadcast("--text=News")
    dibs.say(people[1], "/stop")
    assert copies(people) == [0, 0, 1, 1, 1]


def test_a_pools_broadcast_goes_to_its_holders_only(dibs, people):
    create_pool("seats", "test", capacity=2, waitlist=True)
    for person in people[2:]:
        dibs.say(person, "/claim seats")
    broadcast("--text=News", "--pool=SEATS")
    dibs.drain()
    assert copies(people) == [0, 0, 1, 1, 0]


def test_a_preview_and_a_test_leave_the_key_unused(dibs, people):
    assert "5 recipients, for up to 0.5 Stars" in broadcast("--text=x", "--paid", "--preview")
    broadcast("--text=News", "--test=2")
    dibs.drain()
    assert copies(people) == [0, 1, 0, 0, 0]
    broadcast("--text=News")
    dibs.drain()
    assert copies(people) == [1, 2, 1, 1, 1]
    assert not any("allow_paid_broadcast" in call.params for call in dibs.telegram.calls)


def test_a_paid_broadcast_is_not_held_to_the_ordinary_rate(dibs, people, settings):
    settings.TELEGRAM_SEND_RATE = 0.001
    broadcast("--text=News", "--paid")
    assert dibs.send_once() == 5
    assert all(call.params["allow_paid_broadcast"] for call in dibs.telegram.calls[-5:])


def test_a_scheduled_broadcast_goes_to_those_who_subscribe_by_then(dibs, people, clock):
    assert "Scheduled" in broadcast("--text=News", f"--at={timezone.now().year + 1}-06-01T18:00")
    dibs.say(late := dibs.telegram.person(9), "/start")
    assert copies(people) == [0] * 5
    clock.shift(2 * 365 * 86400)
    dibs.drain()
    assert copies([*people, late]) == [1] * 6


def test_pause_resume_and_cancel(dibs, people):
    broadcast("--text=News")
    broadcast("--pause")
    dibs.drain()
    assert copies(people) == [0] * 5
    broadcast("--resume")
    assert len(pacing.lease(2)) == 2
    broadcast("--cancel")
    dibs.drain()
    assert "2 sending, 0 sent, 0 unknown, 0 failed, 3 cancelled" in broadcast()
    with pytest.raises(CommandError, match="it is cancelled"):
        broadcast("--resume")


def test_a_reply_overtakes_a_broadcast(dibs, people):
    broadcast("--text=News")
    dibs.post(people[4].say("/help", deliver=False))
    assert [attempt.message.kind for attempt in pacing.lease(2)] == ["reply", "broadcast"]


def test_an_unknown_copy_can_be_resent_after_the_broadcast_is_over(dibs, people):
    dibs.telegram.fail("sendMessage", Cut(accepted=False))
    broadcast("--text=News")
    dibs.drain()
    assert Broadcast.objects.get().state == "done"
    unknown.resend(Message.objects.get(state="unknown"), "admin:ann")
    dibs.drain()
    assert copies(people) == [1] * 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<b>x", "never closed"), ("x" * 4097, "4,096"), ("", "blank")],
    ids=range(3),
)
def test_text_that_telegram_would_refuse_is_not_saved(db, text, cause):
    with pytest.raises(CommandError, match=cause):
        broadcast(f"--text={text}")
    assert not Broadcast.objects.exists()


def test_a_refused_paid_rate_falls_back_and_loses_nothing(dibs, people):
    dibs.telegram.paid_broadcasts = False
    broadcast("--text=News", "--paid")
    assert dibs.send_once() == 5
    with override_settings(TELEGRAM_SEND_RATE=1):
        assert dibs.send_once() == 1
    Pace.objects.update(next_at=timezone.now())
    dibs.drain()
    assert copies(people) == [1] * 5
    assert "5 sent, 0 unknown, 0 failed" in (report := broadcast())
    assert "free rate: Bad Request: FLOODSKIP_NOT_ALLOWED" in report


def test_resuming_tries_the_paid_rate_again(dibs, people):
    dibs.telegram.paid_broadcasts = False
    broadcast("--text=News", "--paid")
    dibs.send_once()
    dibs.telegram.paid_broadcasts = True
    broadcast("--pause")
    assert "free rate" not in broadcast("--resume")
    dibs.drain()
    assert copies(people) == [1] * 5
    assert dibs.telegram.calls[-1].params["allow_paid_broadcast"]


def test_one_that_reaches_nobody_has_failed_until_it_is_retried(dibs, people):
    dibs.telegram.fail("sendMessage", Error(400, "Bad Request: ENTITIES_TOO_LONG"), times=5)
    broadcast("--text=News")
    dibs.drain()
    with pytest.raises(CommandError, match="reached nobody"):
        broadcast()
    dibs.telegram.fail("sendMessage", Cut())
    broadcast("--retry")
    dibs.drain()
    assert copies(people) == [1] * 5
    assert "is done: 0 queued, 0 sending, 4 sent, 1 unknown, 0 failed" in broadcast()
    with pytest.raises(CommandError, match="with failed copies"):
        broadcast("--retry")


@pytest.mark.parametrize(
    ("flags", "then"), [([], [1, 0, 0, 0, 0]), (["--about-slot"], [1, 1, 0, 0, 0])]
)
def test_news_about_the_slot_passes_a_stop_but_no_ban_or_erasure(dibs, people, flags, then):
    create_pool("seats", "test", capacity=4)
    for person in people[:4]:
        dibs.say(person, "/claim seats")
    for person in (people[1], people[4]):
        dibs.say(person, "/stop")
    set_banned(Holder.objects.get(key="tg:3"), True, "test")
    erase(Holder.objects.get(key="tg:4"), "test")
    queued = broadcast("--text=News", "--pool=seats", *flags)
    dibs.drain()
    assert copies(people) == then
    assert f"for {sum(then)} recipient" in queued
    assert ("--about-slot would reach: 1." in queued) == (not flags)
    assert ("skipped for /stop: 1." in broadcast()) == (not flags)


@pytest.mark.parametrize(
    ("flag", "cause"), [("--about-slot", "needs the pool"), ("--at=2020-01-01T18:00", "has passed")]
)
def test_a_slip_is_refused_and_nothing_is_saved(db, flag, cause):
    with pytest.raises(CommandError, match=cause):
        broadcast("--text=News", flag)
    assert not Broadcast.objects.exists()


def test_a_scheduled_one_says_so_while_paused_and_can_be_asked_for_again(dibs, people, clock):
    at = f"--at={timezone.now().year + 1}-06-01T18:00"
    broadcast("--text=News", at)
    assert "-06-01 18:00 PDT. Nothing is queued yet. It is for 5 recipients" in broadcast("--pause")
    clock.shift(2 * 365 * 86400)
    assert "has been used" in broadcast("--text=News", at)


def test_a_failed_test_fails_the_command_if_a_worker_runs(dibs, people, monkeypatch):
    Chore.objects.create(name="heartbeat", due_at=timezone.now(), ran_at=timezone.now())
    monkeypatch.setattr(command, "time", SimpleNamespace(sleep=lambda _: dibs.send_once()))
    assert "It was sent" in broadcast("--text=News", "--test=1")
    with pytest.raises(CommandError, match=r"test to 99 failed.*chat not found"):
        broadcast("--text=News", "--test=99")
    assert "chat not found" in broadcast()
