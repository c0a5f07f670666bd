"""SQLite refuses a statement that names too many rows."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot import changeover
from bot.models import Attempt, Message
from bot.outbox import pacing, rule, settling
from bot.outbox.queue import enqueue

pytestmark = pytest.mark.both

MANY = range(1, 2501)


def test_thousands_of_edits_are_judged_and_cancelled(dibs):
    enqueue([Message(chat_id=n, kind="reply", state="failed") for n in MANY])
    enqueue([Message(chat_id=m.chat_id, kind="tidy", target=m) for m in Message.objects.all()])
    edits = Message.objects.filter(kind="tidy")
    assert list(rule.objections(list(edits)).values()) == [rule.NOTHING_TO_EDIT] * len(MANY)
    assert pacing.lease(400) == []
    assert edits.filter(state="cancelled").count() > 1000


def test_thousands_of_leases_run_out(dibs):
    enqueue([Message(chat_id=n, kind="reply", state="sending", attempt_number=1) for n in MANY])
    times = dict.fromkeys(("started_at", "busy_until"), timezone.now() - timedelta(minutes=1))
    Attempt.objects.bulk_create(
        Attempt(message=each, number=1, chat_id=each.chat_id, **times)
        for each in Message.objects.all()
    )
    settling.expire_leases()
    assert Message.objects.filter(state="unknown").count() == len(MANY)


def test_thousands_of_messages_are_dropped_with_their_bot(dibs):
    enqueue([Message(chat_id=n, kind="reply", bot_id=1) for n in MANY])
    assert "2,500" in changeover.hand_over()
