"""When messages leave. One locked row gives all senders their departures."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from http import HTTPStatus
from math import ceil

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from bot import queries
from bot.models import Attempt, Message, Pace
from bot.outbox import floods, kinds, plainer
from bot.outbox.departures import Departure
from bot.outbox.lines import Picker, sendable
from bot.outbox.shares import Shares
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit import signs
from pools.kit.backoff import Backoff

State = Message.State

# Calls bunch up a little on their way, and a 429 costs more than this does.
RATE_USED = 0.975
PAID_RATE = 1000
# Rows are leased only this far ahead of departure, so that a crash makes few of them unknown and
# news overtakes a broadcast at once.
HORIZON = timedelta(milliseconds=120)
# Telegram allows about one message a second in a chat, and 20 a minute in a group.
PRIVATE_GAP = timedelta(seconds=1)
GROUP_GAP = timedelta(seconds=3.1)
# A lease outlasts the read timeout by this much, so that there is time to store the answer.
LEASE_MARGIN = timedelta(seconds=15)
# While Telegram is unreachable or refuses the token, the wait between probes grows to this.
LONGEST_BACKOFF = timedelta(seconds=15)
BACKOFF = Backoff(0.5, LONGEST_BACKOFF.total_seconds())
# So much of the rate may go out after Telegram's last answer: 41 calls at 30 a second. With those
# that were on their way, about 50 become unknown when it hangs.
LONGEST_SILENCE = timedelta(seconds=1.4)

_any_is_due = signs.any_of(lambda now: [sendable(now)])


def gap_after(chat_id: int) -> timedelta:
    return PRIVATE_GAP if chat_id > 0 else GROUP_GAP


def lease(room: int) -> list[Attempt]:
    """Commit attempts for up to `room` messages. Each call is to be made at its `started_at`."""
    if not _any_is_due(timezone.now()):
        return []
    with queries.kept_plans():
        pace = Pace.locked()
        now = timezone.now()
        if pace.paused_by or pace.wait_until > now:
            return []
        is_probe = pace.trouble not in ("", Verdict.FLOODED.value) or _is_silent(pace)
        if is_probe:
            room = min(room, int(_may_probe(pace, now)))
        attempts = _choose(pace, now, room, is_probe) if room else []
        if attempts:
            messages = [attempt.message for attempt in attempts]
            _finish_and_save(pace, messages)
            queries.add_attempts(attempts)
            pace.save(update_fields=["next_at", "next_paid_at", "setbacks", "unanswered"])
        return attempts


def _finish_and_save(pace: Pace, messages: Sequence[Message]) -> None:
    """Decide what depends on the moment of departure. It is written only if it has changed."""
    before = [(message.params, message.left_out) for message in messages]
    for handler, own in kinds.by_handler(messages):
        handler.update_params(own)
    plainer.apply_lessons(pace, messages)
    is_same = before == [(message.params, message.left_out) for message in messages]
    changed = () if is_same else ("params", "left_out")
    queries.save_messages(messages, "state", "attempt_number", *changed)


def _is_silent(pace: Pace) -> bool:
    return pace.unanswered >= LONGEST_SILENCE


def _may_probe(pace: Pace, now: datetime) -> bool:
    """One call at a time, so that an outage does not add an attempt to every row.

    Calls that hang, or whose sender has died, put the next off only for a while.
    """
    is_overdue = max(pace.next_at, pace.next_paid_at) < now - LONGEST_BACKOFF
    return is_overdue or not Message.objects.filter(state=State.SENDING).exists()


def _choose(pace: Pace, now: datetime, room: int, is_probe: bool) -> list[Attempt]:
    picker, shares = Picker(now, now - PRIVATE_GAP), Shares(pace.setbacks)
    length = timedelta(seconds=settings.TELEGRAM_READ_TIMEOUT) + LEASE_MARGIN
    attempts: list[Attempt] = []
    for paid in (False, True):
        ahead = now + HORIZON - max(pace.next_paid_at if paid else pace.next_at, now)
        span = ahead if is_probe else min(ahead, LONGEST_SILENCE - pace.unanswered)
        free = min(span // _interval(paid) + 1, room - len(attempts))
        # Paid broadcasts have departures of their own, and take no share of the others.
        for message in picker.take(free, Shares({}) if paid else shares, paid=paid):
            departure = _book(pace, now, paid)
            pace.unanswered += _interval(paid)
            message.state = State.SENDING
            message.attempt_number += 1
            attempts.append(
                Attempt(
                    message=message,
                    number=message.attempt_number,
                    chat_id=message.chat_id,
                    started_at=departure,
                    busy_until=departure + length,
                )
            )
    pace.setbacks = shares.setbacks()
    return attempts


def _book(pace: Pace, earliest: datetime, paid: bool) -> datetime:
    field = "next_paid_at" if paid else "next_at"
    departure: datetime = max(getattr(pace, field), earliest)
    setattr(pace, field, departure + _interval(paid))
    return departure


def _interval(paid: bool) -> timedelta:
    return timedelta(seconds=1 / (RATE_USED * (PAID_RATE if paid else settings.TELEGRAM_SEND_RATE)))


@transaction.atomic
def rebook(missed: Sequence[Departure]) -> None:
    """Give the next free departures to calls that have written nothing yet."""
    pace = Pace.locked()
    for each in missed:
        earliest = timezone.now() + each.notice
        each.attempt.started_at = _book(pace, earliest, each.attempt.message.is_paid)
    queries.save_attempts([each.attempt for each in missed], "started_at")
    pace.save(update_fields=["next_at", "next_paid_at"])


def note_ended(outcomes: Sequence[Outcome]) -> None:
    """A definite outcome shows that Telegram is there. A long run without one is an outage."""
    if any(outcome.verdict is not Verdict.UNKNOWN for outcome in outcomes):
        Pace.objects.filter(unanswered__gt=timedelta()).update(unanswered=timedelta())
    elif outcomes and _is_silent(Pace.current()):
        hold_back(outcomes[-1])


@transaction.atomic
def note_flood(attempt: Attempt, outcome: Outcome) -> None:
    """A 429 does not say what it is about, so it is taken to be about as little as possible.

    The attempt itself holds its chat back, through its `busy_until`. Only when another chat is
    waiting too is the limit the bot's own, and then all wait for as long as both were told to.
    """
    if attempt.message.is_menu:
        hold_menus(outcome)
        return
    Pace.locked()
    now = timezone.now()
    floods.note_wait(now, now + timedelta(seconds=outcome.retry_after))
    waiting = Attempt.objects.filter(busy_until__gt=now, status=HTTPStatus.TOO_MANY_REQUESTS)
    others = waiting.exclude(chat_id=attempt.chat_id).exclude(message__kind=Message.Kind.MENU)
    if until := others.aggregate(until=Max("busy_until"))["until"]:
        shared = min(outcome.retry_after, ceil((until - now).total_seconds()))
        hold_back(replace(outcome, retry_after=shared))


@transaction.atomic
def hold_menus(outcome: Outcome) -> None:
    pace, until = Pace.locked(), timezone.now() + timedelta(seconds=outcome.retry_after)
    pace.menus_wait_until = max(pace.menus_wait_until or until, until)
    pace.save(update_fields=["menus_wait_until"])


def menus_on_hold() -> QuerySet[Pace]:
    return Pace.objects.filter(menus_wait_until__gt=timezone.now())


@transaction.atomic
def hold_back(outcome: Outcome) -> None:
    """Make every sender wait after a 429, a refused token, a failure to connect or an outage."""
    pace = Pace.locked()
    now = timezone.now()
    trouble = Verdict.FLOODED if outcome.retry_after else outcome.verdict
    if pace.trouble != trouble.value or not pace.trouble_since:
        pace.trouble, pace.trouble_since = trouble.value, now
    backoff = BACKOFF.after_lasting(now - pace.trouble_since, 1 / 2)
    wait = timedelta(seconds=outcome.retry_after) or backoff
    pace.wait_until = max(pace.wait_until, now + wait)
    pace.trouble_detail = outcome.error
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
