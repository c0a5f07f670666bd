"""Which messages go next. `pacing` says when, and `shares` how many each line gets."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from bot import queries
from bot.models import Attempt, Message
from bot.outbox import failures, kinds, rule
from bot.outbox.queue import cancel
from bot.outbox.shares import URGENCY, QueueLine, Shares

State = Message.State
Priority = Message.Priority

# A round looks this far along a line for messages that may go, while other senders wait for it.
LONGEST_LOOK = 1000


def sendable(now: datetime) -> QuerySet[Message]:
    return Message.objects.filter(state=State.QUEUED, due_at__lte=now)


class Picker:
    """Picks one sender's next messages, at most one for each chat, under the pace row's lock."""

    def __init__(self, now: datetime, tidies_yield_after: datetime) -> None:
        self._now = now
        self._taken_chats: set[int] = set()
        self._taken: list[Message] = []
        self._postponed: set[int] = set()
        self._busy = Attempt.objects.filter(busy_until__gt=now)
        # An edit that hangs must not keep news from its chat for longer than any message would.
        tidies = Message.objects.filter(state=State.SENDING, priority=Priority.TIDY)
        self._ready = self._outside(
            self._busy.exclude(message__in=tidies, started_at__lte=tidies_yield_after)
        )
        waiting = {QueueLine(head.priority, head.line) for head in queries.heads_of_lines()}
        self._personal = [line for line in waiting if line.priority != Priority.BROADCAST]
        self._bulk = {
            QueueLine(Priority.BROADCAST, bulk.number): bulk
            for handler in (kinds.handlers() if len(waiting) > len(self._personal) else ())
            for bulk in handler.bulk_lines(now)
        }

    def take(self, count: int, shares: Shares, *, paid: bool) -> list[Message]:
        """Take up to `count` messages, either from the paid lines or from all the others."""
        lines = {line for line, bulk in self._bulk.items() if bulk.is_paid == paid}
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

    def _head_of(self, line: QueueLine, most: int) -> list[Message]:
        """The line's first messages that may go. Those that the rule cancels are not counted."""
        taken: list[Message] = []
        is_bulk = line in self._bulk
        # It reads more rows than it needs, because several may be for one chat.
        look = most if is_bulk else 2 * most + 10
        while True:
            free = self._rows_of(line).exclude(chat_id__in=self._taken_chats)
            rows = list(free.exclude(pk__in=self._postponed)[:look])
            rows = rows if is_bulk else self._in_each_chats_order(rows)
            allowed = self._without_postponed(_cancel_forbidden(rows))
            for message in allowed:
                if len(taken) < most and message.chat_id not in self._taken_chats:
                    self._taken_chats.add(message.chat_id)
                    taken.append(message)
                    self._taken.append(message)
            if len(taken) == most or len(allowed) == len(rows) or look >= LONGEST_LOOK:
                return taken
            look = min(4 * look + 10, LONGEST_LOOK)

    def _without_postponed(self, rows: list[Message]) -> list[Message]:
        for handler, own in kinds.by_handler(rows):
            self._postponed |= handler.postponed(own, self._taken)
        return [row for row in rows if row.pk not in self._postponed]

    def _rows_of(self, line: QueueLine) -> QuerySet[Message]:
        if bulk := self._bulk.get(line):
            return (self._ready & bulk.messages).order_by("pk")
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
    """Cancel the messages that the rule forbids, and return the others."""
    try:
        objections = rule.objections(rows)
    except DatabaseError:
        raise
    except Exception as error:
        # The message that raises is failed, or it would stop its line in every round.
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
