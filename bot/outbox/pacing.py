"""Choosing what goes next, and when. One locked row gives all senders their departures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from bot import queries
from bot.models import Attempt, Broadcast, Message, Pace
from bot.outbox import floods, mishaps, rule, uploads, versions
from bot.outbox.queue import cancel
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit.bots import of_this_bot

State = Message.State
Priority = Message.Priority

# Calls bunch up a little on their way, and a 429 costs more than this does.
RATE_USED = 0.975
PAID_RATE = 1000
# Rows are leased only this far ahead of departure, so that a crash makes few of them unknown and
# news overtakes a broadcast at once.
HORIZON = timedelta(milliseconds=120)
# Telegram allows about one message a second in a chat, and 20 a minute in a group.
PRIVATE_GAP = timedelta(seconds=1)
GROUP_GAP = timedelta(seconds=3.1)
# Time to write an answer down after the read timeout.
LEASE_MARGIN = timedelta(seconds=15)
# While Telegram is unreachable or refuses the token, the wait between probes grows to this.
LONGEST_BACKOFF = timedelta(seconds=15)
# A round looks this far along a line for messages that may go, while other senders wait for it.
LONGEST_LOOK = 1000


def gap_after(chat_id: int) -> timedelta:
    return PRIVATE_GAP if chat_id > 0 else GROUP_GAP


def lease(room: int) -> list[Attempt]:
    """Commit attempts for up to `room` messages. Each call is to be made at its `started_at`."""
    if not _sendable(timezone.now()).exists():
        return []
    with queries.kept_plans():
        pace = Pace.locked()
        now = timezone.now()
        if pace.paused_by or pace.wait_until > now:
            return []
        if pace.trouble not in ("", Verdict.FLOODED.value):
            # One probe at a time, so that an outage does not add an attempt to every row.
            room = 0 if Message.objects.filter(state=State.SENDING).exists() else 1
        attempts = _Round(pace, now, room).choose()
        if attempts:
            messages = [attempt.message for attempt in attempts]
            reworded = ["params"] if versions.choose(messages) else []
            queries.save_messages(messages, "state", "attempt_number", *reworded)
            queries.add_attempts(attempts)
            pace.save(update_fields=["next_at", "next_paid_at"])
        return attempts


def _sendable(now: datetime) -> QuerySet[Message]:
    return Message.objects.filter(state=State.QUEUED, due_at__lte=now)


class _Round:
    """One sender's pick, made under the lock of the pace row."""

    def __init__(self, pace: Pace, now: datetime, room: int) -> None:
        self.pace, self.now, self.room = pace, now, room
        self.attempts: dict[int, Attempt] = {}
        self.uploads = uploads.Turns()
        self.busy = Attempt.objects.filter(busy_until__gt=now)
        # An edit that hangs must not keep news from its chat for longer than any message would.
        tidies = Message.objects.filter(state=State.SENDING, priority=Priority.TIDY)
        self.ready = self._outside(
            self.busy.exclude(message__in=tidies, started_at__lte=now - PRIVATE_GAP)
        )

    def choose(self) -> list[Attempt]:
        # Asking first costs far less than building the query of a line that is empty.
        if _sendable(self.now).filter(priority__lt=Priority.BROADCAST).exists():
            personal = rule.without_waiting(self.ready.filter(priority__lt=Priority.BROADCAST))
            self._serve(personal.order_by("priority", "pk"), self._oldest_about_each_claim)
        if _sendable(self.now).filter(priority=Priority.TIDY).exists():
            tidies = rule.without_waiting(self._outside(self.busy).filter(priority=Priority.TIDY))
            self._serve(tidies.order_by("pk"))
        for broadcast in running_broadcasts(self.now).order_by("pk"):
            # Through the relation, so that each row has its broadcast at hand.
            copies = self.ready & broadcast.messages.all()
            self._serve(copies.order_by("pk"), paid=broadcast.paid, one_a_chat=True)
        return list(self.attempts.values())

    def _outside(self, lanes: QuerySet[Attempt]) -> QuerySet[Message]:
        free = _sendable(self.now).exclude(chat_id__in=lanes.values("chat_id"))
        # A row that someone else has locked is being cancelled or proved.
        return free.select_for_update(no_key=True, skip_locked=True)

    def _serve(
        self,
        line: QuerySet[Message],
        arrange: Callable[[list[Message]], list[Message]] = list,
        *,
        paid: bool = False,
        one_a_chat: bool = False,
    ) -> None:
        """Give the free departures to the head of a line. What the rule cancels uses none."""
        departures = self._departures(paid)
        # More rows than departures, because several may be for one chat.
        look = len(departures) if one_a_chat else 2 * len(departures) + 10
        while departures:
            free = line.exclude(chat_id__in=self.attempts).exclude(pk__in=self.uploads.waiting)
            rows = arrange(list(free[:look]))
            allowed = self.uploads.without_waiting(_cancel_forbidden(rows))
            self._take(allowed, departures, paid)
            if len(allowed) == len(rows) or look >= LONGEST_LOOK:
                return
            look = min(4 * look + 10, LONGEST_LOOK)

    def _departures(self, paid: bool) -> list[datetime]:
        departure = max(self.pace.next_paid_at if paid else self.pace.next_at, self.now)
        departures: list[datetime] = []
        while departure <= self.now + HORIZON and len(departures) + len(self.attempts) < self.room:
            departures.append(departure)
            departure += _interval(paid)
        return departures

    def _take(self, messages: Sequence[Message], departures: list[datetime], paid: bool) -> None:
        length = timedelta(seconds=settings.TELEGRAM_READ_TIMEOUT) + LEASE_MARGIN
        for message in messages:
            if departures and message.chat_id not in self.attempts:
                departure = departures.pop(0)
                message.state = State.SENDING
                message.attempt_number += 1
                self.attempts[message.chat_id] = Attempt(
                    message=message,
                    number=message.attempt_number,
                    chat_id=message.chat_id,
                    started_at=departure,
                    busy_until=departure + length,
                )
                setattr(
                    self.pace, "next_paid_at" if paid else "next_at", departure + _interval(paid)
                )

    def _oldest_about_each_claim(self, rows: list[Message]) -> list[Message]:
        """Messages about one claim start in order: an older one takes the newer one's departure."""
        claim_ids = {row.claim_id for row in rows if row.claim_id}
        related = Message.objects.filter(of_this_bot(), claim__in=claim_ids, settled_at=None)
        oldest = dict(related.order_by("-pk").values_list("claim", "pk"))
        wanted = [oldest[row.claim_id] if row.claim_id else row.pk for row in rows]
        at_hand = {row.pk: row for row in rows}
        at_hand |= self.ready.in_bulk(set(wanted) - set(at_hand))
        return [at_hand[pk] for pk in wanted if pk in at_hand]


def _interval(paid: bool) -> timedelta:
    return timedelta(seconds=1 / (RATE_USED * (PAID_RATE if paid else settings.TELEGRAM_SEND_RATE)))


def running_broadcasts(now: datetime) -> QuerySet[Broadcast]:
    started = Q(start_at=None) | Q(start_at__lte=now)
    return Broadcast.objects.filter(started, of_this_bot(), state=Broadcast.State.RUNNING)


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
        why = mishaps.report(f"message {rows[0].pk}", error)
        failed = {"state": State.FAILED, "error": why, "settled_at": timezone.now()}
        Message.objects.filter(pk=rows[0].pk).update(**failed)
        return []
    by_reason = defaultdict(list)
    for pk, why in objections.items():
        by_reason[why].append(pk)
    for why, ids in by_reason.items():
        cancel(Message.objects.filter(pk__in=ids), why)
    return [row for row in rows if row.pk not in objections]


@transaction.atomic
def hold_back(outcome: Outcome) -> None:
    """Make every sender wait after a 429, a refused token, a failure to connect or an outage."""
    pace = Pace.locked()
    now = timezone.now()
    trouble = Verdict.FLOODED if outcome.retry_after else outcome.verdict
    if pace.trouble != trouble.value or not pace.trouble_since:
        pace.trouble, pace.trouble_since = trouble.value, now
    backoff = min(max((now - pace.trouble_since) / 2, timedelta(seconds=0.5)), LONGEST_BACKOFF)
    wait = timedelta(seconds=outcome.retry_after) or backoff
    pace.wait_until = max(pace.wait_until, now + wait)
    pace.trouble_detail = outcome.error
    if outcome.retry_after:
        floods.note_wait(now, now + wait)
    pace.save()


def note_answered(call_started_at: datetime) -> None:
    """Telegram took a call that began after the last wait, so the trouble is over."""
    troubled = Pace.objects.filter(wait_until__lte=call_started_at).exclude(trouble="")
    troubled.update(trouble="", trouble_detail="", trouble_since=None)


@transaction.atomic
def pause_sending(actor: str) -> None:
    pace = Pace.locked()
    pace.paused_by = actor
    pace.save(update_fields=["paused_by"])


def resume_sending() -> None:
    Pace.objects.update(paused_by="")
