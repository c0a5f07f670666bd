from collections import Counter

from django.db import connection
from django.utils import timezone

from bot.models import Attempt, Chore, Message
from bot.outbox.queue import enqueue
from bot.sandbox import Stall
from tests.support.waiting import wait_until


def queue_replies(telegram, chats):
    for chat in chats:
        telegram.person(chat, started=True)
    enqueue([Message(chat_id=chat, kind="reply", params={"text": "Hello"}) for chat in chats])


def received(telegram):
    """How many messages each chat has."""
    calls = telegram.calls_to("sendMessage")
    return Counter(call.params["chat_id"] for call in calls if call.accepted)


def chats(state):
    return set(Message.objects.filter(state=state).values_list("chat_id", flat=True))


def wait_settled():
    wait_until(lambda: not Message.objects.filter(state__in=Message.PENDING).exists())


def wait_for_a_sweep():
    Chore.objects.filter(pk="heartbeat").delete()
    wait_until(Chore.objects.filter(pk="heartbeat").exists)


def hold_a_call(telegram, after, seconds=60):
    """Let some calls pass, and take the next without answering. Returns a wait for that moment."""
    before = telegram.fault_counts["stall"]
    telegram.fail("sendMessage", Stall(seconds, accepted=True), after=after)
    return lambda: wait_until(lambda: telegram.fault_counts["stall"] > before)


def kill(workers):
    """`kill -9`, and end their leases at once. Returns the chats whose calls were in flight."""
    for worker in workers:
        worker.kill()
    # A dead client's last commit may still be on its way through the server.
    wait_until(lambda: not _others_are_writing())
    in_flight = Attempt.objects.filter(result="in_flight")
    orphans = set(in_flight.values_list("chat_id", flat=True))
    in_flight.update(busy_until=timezone.now())
    return orphans


def _others_are_writing():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
            " AND backend_type = 'client backend' AND backend_xid IS NOT NULL"
        )
        return cursor.fetchall()
