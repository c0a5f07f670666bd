"""Which messages go next. `pacing` says when, and `shares` how many each line gets."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import DatabaseError
from django.db.models import Q, QuerySet
from django.utils import timezone

from bot import queries
from bot.broadcasts.models import Broadcast
from bot.models import Attempt, Message
from bot.outbox import failures, rule, uploads
from bot.outbox.queue import cancel
from bot.outbox.shares import URGENCY, Line, Shares
from pools.kit.bots import of_this_bot

State = Message.State
Priority = Message.Priority

# A round looks this far along a line for messages that may go, while other senders wait for it.
LONGEST_LOOK = 1000


def sendable(now: datetime) -> QuerySet[Message]:
    return Message.objects.filter(state=State.QUEUED, due_at__lte=now)


def running_broadcasts(now: datetime) -> QuerySet[Broadcast]:
    started = Q(start_at=None) | Q(start_at__lte=now)
    return Broadcast.objects.filter(started, of_this_bot(), state=Broadcast.State.RUNNING)


class Lines:
    """One sender's pick, made under the lock of the pace row. It takes one message a chat."""

    def __init__(self, now: datetime, tidies_yield_after: datetime) -> None:
        self._now = now
        self._taken_chats: set[int] = set()
        self._uploads = uploads.Turns()
        self._busy = Attempt.objects.filter(busy_until__gt=now)
        # An edit that hangs must not keep news from its chat for longer than any message would.
        tidies = Message.objects.filter(state=State.SENDING, priority=Priority.TIDY)
        self._ready = self._outside(
            self._busy.exclude(message__in=tidies, started_at__lte=tidies_yield_after)
        )
        waiting = {Line(head.priority, head.line) for head in queries.heads_of_lines()}
        self._personal = [line for line in waiting if line.priority != Priority.BROADCAST]
        broadcasts = running_broadcasts(now) if len(waiting) > len(self._personal) else ()
        self._broadcasts = {Line(Priority.BROADCAST, each.pk): each for each in broadcasts}

    def take(self, count: int, shares: Shares, *, paid: bool) -> list[Message]:
        """Up to `count` messages, of paid broadcasts or else of everything but those."""
        lines = {line for line, broadcast in self._broadcasts.items() if broadcast.paid == paid}
        lines.update(() if paid else self._personal)
        taken: list[Message] = []
        while allotted := shares.allot(lines, count - len(taken)):
            used = {}
            for line, most in allotted.items():
                if messages := self._head_of(line, most):
                    used[line] = len(messages)
                    taken += messages
                if len(messages) < most:
                    lines.remove(line)
            shares.charge(used)
        return sorted(taken, key=lambda message: URGENCY[message.priority])

    def _head_of(self, line: Line, most: int) -> list[Message]:
        """What the rule cancels does not count."""
        taken: list[Message] = []
        is_broadcast = line in self._broadcasts
        # More rows than departures, because several may be for one chat.
        look = most if is_broadcast else 2 * most + 10
        while True:
            free = self._rows_of(line).exclude(chat_id__in=self._taken_chats)
            rows = list(free.exclude(pk__in=self._uploads.waiting)[:look])
            rows = rows if is_broadcast else self._in_each_chats_order(rows)
            allowed = self._uploads.without_waiting(_cancel_forbidden(rows))
            for message in allowed:
                if len(taken) < most and message.chat_id not in self._taken_chats:
                    self._taken_chats.add(message.chat_id)
                    taken.append(message)
            if len(taken) == most or len(allowed) == len(rows) or look >= LONGEST_LOOK:
                return taken
            look = min(4 * look + 10, LONGEST_LOOK)

    def _rows_of(self, line: Line) -> QuerySet[Message]:
        if broadcast := self._broadcasts.get(line):
            # Through the relation, so that each row has its broadcast at hand.
            return (self._ready & broadcast.messages.all()).order_by("pk")
        ready = self._outside(self._busy) if line.priority == Priority.TIDY else self._ready
        # Asked as a range, so that no planner can prefer to walk all messages in order of id.
        rows = ready.filter(priority=line.priority, line__range=(line.number, line.number))
        return rule.without_waiting(rows).order_by("line", "pk")

    def _outside(self, lanes: QuerySet[Attempt]) -> QuerySet[Message]:
        free = sendable(self._now).exclude(chat_id__in=lanes.values("chat_id"))
        # A row that someone else has locked is being cancelled or proved.
        return free.select_for_update(no_key=True, skip_locked=True)

    def _in_each_chats_order(self, rows: Sequence[Message]) -> list[Message]:
        """Whichever line has the departure, a chat gets its most urgent message.

        So nobody can keep their own offer or invoice waiting, and its clock stopped, by asking for
        other things. Messages about one claim start in order, whatever their urgency.
        """
        waiting = queries.unsettled_messages({row.chat_id for row in rows})
        waiting.sort(key=lambda message: message.pk)
        oldest = {message.claim_id: message.pk for message in reversed(waiting)}
        urgent: dict[int, Message] = {}
        for message in sorted(waiting, key=lambda message: URGENCY[message.priority]):
            if message.state == State.QUEUED and message.due_at <= self._now:
                urgent.setdefault(message.chat_id, message)

        def in_claims_order(message: Message) -> int:
            return oldest.get(message.claim_id, message.pk) if message.claim_id else message.pk

        choices = [
            (in_claims_order(urgent.get(row.chat_id, row)), in_claims_order(row)) for row in rows
        ]
        at_hand = {row.pk: row for row in rows}
        if others := {pk for choice in choices for pk in choice} - set(at_hand):
            at_hand |= rule.without_waiting(self._ready).in_bulk(others)
        # Each row itself follows, in case the rule cancels what went before it.
        ids = dict.fromkeys(pk for choice in choices for pk in choice)
        return [at_hand[pk] for pk in ids if pk in at_hand]


def _cancel_forbidden(rows: list[Message]) -> list[Message]:
    """Return the others."""
    try:
        objections = rule.objections(rows)
    except DatabaseError:
        raise
    except Exception as error:
        # It would stay at the head of its line, and stop every round.
        if len(rows) > 1:
            return [kept for row in rows for kept in _cancel_forbidden([row])]
        why = failures.report(f"message {rows[0].pk}", error)
        failed = {"state": State.FAILED, "error": why, "settled_at": timezone.now()}
        Message.objects.filter(pk=rows[0].pk).update(**failed)
        return []
    by_reason = defaultdict(list)
    for pk, why in objections.items():
        by_reason[why].append(pk)
    for why, ids in by_reason.items():
        cancel(Message.objects.filter(pk__in=ids), why)
    return [row for row in rows if row.pk not in objections]
