import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from bot.broadcasts.models import Broadcast
from bot.models import Message
from bot.outbox import pacing
from bot.outbox.queue import enqueue
from pools.lifecycle import create_pool

pytestmark = pytest.mark.usefixtures("healthy")


def status(*flags):
    call_command("status", *flags, stdout=(out := StringIO()))
    return out.getvalue()


def test_json_counts_what_happened_with_every_state_present(dibs, telegram):
    create_pool("seats", "command", capacity=3)
    update = telegram.person(7).say("/claim seats", deliver=False)
    for _ in range(3):
        dibs.post(update)
    dibs.post({"update_id": 1, "poll": {}})
    dibs.drain()

    document = json.loads(status("--json", "--check"))
    assert document["pools"] == [{"slug": "seats", "capacity": 3, "remaining": 2}]
    assert document["updates"] == {"handled": 1, "ignored": 1, "failed": 0}
    assert document["redeliveries"] == 2
    assert document["messages"] == {**dict.fromkeys(Message.State.values, 0), "sent": 1}
    assert document["warnings"] == []
    assert "Pool seats: 1 of 3 taken" in status()


def test_only_check_fails_on_a_warning():
    pacing.pause_sending("admin:ann")
    assert "Resume sending" in status()
    with pytest.raises(CommandError, match="paused, by admin:ann"):
        status("--check")


@pytest.mark.parametrize(
    ("state", "paid", "depth", "seconds"),
    [("running", False, 60, 6), ("running", True, 60, 2), ("paused", False, 20, 2)],
)
def test_the_estimate_covers_what_can_leave(settings, state, paid, depth, seconds):
    settings.TELEGRAM_SEND_RATE = 10
    broadcast = Broadcast.objects.create(key="b", state=state, paid=paid)
    enqueue([Message(chat_id=n, kind="reply") for n in range(20)])
    enqueue([Message(chat_id=n, kind="broadcast", broadcast=broadcast) for n in range(40)])
    queue = json.loads(status("--json"))["queue"]
    assert queue["depth"] == depth
    assert queue["seconds_to_finish"] == pytest.approx(seconds, rel=0.05)
