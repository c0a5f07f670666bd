"""Writing down how calls ended. Every function here is safe to run again."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from bot import queries
from bot.models import Attempt, Message
from bot.outbox import contacts, failures, kinds, pacing, plainer
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit import jobs
from pools.kit.backoff import Backoff
from pools.kit.errors import is_transient
from pools.locks import lock_holder
from pools.models import Holder

logger = logging.getLogger(__name__)

Kind = Message.Kind
State = Message.State
Ended = tuple[Attempt, Outcome]

# The wait before an edit or a refund of unknown outcome is made again.
RETRY = Backoff(2, 300)
LEASE_RAN_OUT = Outcome(Verdict.UNKNOWN, error="The sender stopped before it had an answer.")


def settle(ended: Sequence[Ended]) -> None:
    """Only a transient error is raised. Any other is shown, and affects only one outcome."""
    ended = [(attempt, in_effect(attempt.message, outcome)) for attempt, outcome in ended]
    routine = []
    for attempt, outcome in ended:
        message = attempt.message
        is_first = attempt.number == 1
        if outcome.ok and is_first and not kinds.handler_of(message).needs_outcome(attempt):
            routine.append((attempt, outcome))
        else:
            _settle_one(attempt, outcome)
    try:
        if routine:
            _write(routine)
    except Exception as error:
        if is_transient(error):
            raise
        for attempt, outcome in routine:
            _settle_one(attempt, outcome)
    pacing.note_ended([outcome for _, outcome in ended])
    if answered := [attempt.started_at for attempt, outcome in ended if outcome.is_answer]:
        pacing.note_answered(max(answered))


def _settle_one(attempt: Attempt, outcome: Outcome) -> None:
    logger.log(
        logging.DEBUG if outcome.ok else logging.INFO,
        "message %s, attempt %s: %s %s",
        *(attempt.message_id, attempt.number, outcome.verdict.value, outcome.error),
    )
    try:
        with transaction.atomic():
            # This comes first, because holders and pools must be locked before messages.
            _act_on(attempt, outcome)
            _write([(attempt, outcome)])
    except Exception as error:
        _save_verdict_only(attempt, outcome, error)


def _save_verdict_only(attempt: Attempt, outcome: Outcome, error: Exception) -> None:
    """After a fault of Dibs's own, store at least whether the message was sent."""
    what = f"the outcome of message {attempt.message_id}"
    why = failures.report(what, error)
    # A refund is not over until the books have it. Asked again, Telegram says that it is made.
    unbooked = outcome.ok and attempt.message.kind == Message.Kind.REFUND
    verdict = Verdict.UNKNOWN if unbooked else outcome.verdict
    try:
        _write([(attempt, Outcome(verdict, outcome.seconds, outcome.status, why))])
    except Exception as again:
        # Its lease runs out, which makes it unknown.
        failures.report(what, again)


@jobs.sweep("leases", wakes_for=lambda now: [Message.objects.filter(state=State.SENDING)])
def expire_leases() -> None:
    """A call whose sender died may have been made, so its message becomes unknown."""
    overdue = Attempt.objects.filter(
        message__state=State.SENDING,
        result=Attempt.Result.IN_FLIGHT,
        busy_until__lt=timezone.now(),
    )
    if attempts := list(overdue.all()):
        with transaction.atomic():
            _lock([attempt.message_id for attempt in attempts])
            # Asked again under the lock: an answer may have just come in.
            still = overdue.filter(pk__in=[attempt.pk for attempt in attempts])
            _write([(attempt, LEASE_RAN_OUT) for attempt in still])


def in_effect(message: Message, outcome: Outcome) -> Outcome:
    """An edit or a refund that Telegram refuses as already made has succeeded."""
    done_before = outcome.says("message is not modified", "CHARGE_ALREADY_REFUNDED")
    if message.kind in Message.REPEATABLE and outcome.verdict is Verdict.REFUSED and done_before:
        return Outcome(Verdict.SENT, outcome.seconds, outcome.status, outcome.error)
    return outcome


def _act_on(attempt: Attempt, outcome: Outcome) -> None:
    handler = kinds.handler_of(attempt.message)
    is_forbidden = outcome.status == 403 and not outcome.says("can't initiate")
    is_blocked = is_forbidden and attempt.chat_id > 0 and attempt.message.kind != Kind.REFUND
    if is_blocked:
        lock_holder(Holder.key_of(attempt.chat_id))
    has_another_try = _can_retry(attempt, outcome) or plainer.next_form(attempt.message, outcome)
    handler.note_outcome(attempt, outcome)
    if outcome.retry_after:
        pacing.note_flood(attempt, outcome)
    elif outcome.verdict in (Verdict.UNREACHABLE, Verdict.UNAUTHORIZED):
        pacing.hold_back(outcome)
    elif outcome.ok and attempt.message.left_out:
        plainer.learn(attempt)
    elif outcome.migrate_to:
        for follow in kinds.on_chat_migrated:
            follow(attempt.chat_id, outcome.migrate_to)
    elif outcome.verdict is Verdict.REFUSED and not has_another_try:
        handler.note_failure(attempt)
    # This locks messages, so it comes last. The holder was locked above, before any pool.
    if is_blocked:
        contacts.note_forbidden(attempt.chat_id, attempt.started_at)


def _can_retry(attempt: Attempt, outcome: Outcome) -> bool:
    handler = kinds.handler_of(attempt.message)
    return outcome.verdict is Verdict.REFUSED and handler.can_retry(attempt, outcome)


def _lock(message_ids: list[int]) -> dict[int, Message]:
    rows = Message.objects.select_for_update(no_key=True).filter(pk__in=message_ids)
    return {message.pk: message for message in rows.defer("params").order_by("pk")}


@transaction.atomic
def _write(ended: Sequence[Ended]) -> None:
    now = timezone.now()
    messages = _lock([attempt.message_id for attempt, _ in ended])
    changed = []
    for attempt, outcome in ended:
        _end_attempt(attempt, outcome, now)
        message = messages.get(attempt.message_id)
        # A late answer settles its own attempt, but never overrules a newer one or a person.
        if not message or message.attempt_number != attempt.number:
            continue
        needless_resend = message.state == State.QUEUED and outcome.ok
        if message.state in (State.SENDING, State.UNKNOWN) or needless_resend:
            _change_state(message, attempt, outcome, now)
            changed.append(message)
    attempts = [attempt for attempt, _ in ended]
    queries.save_attempts(attempts, "result", "seconds", "status", "error", "busy_until")
    fields = ("state", "error", "telegram_message_id", "due_at", "settled_at", "left_out")
    queries.save_messages(changed, *fields)


def _end_attempt(attempt: Attempt, outcome: Outcome, now: datetime) -> None:
    results = {Verdict.SENT: Attempt.Result.SENT, Verdict.UNKNOWN: Attempt.Result.UNKNOWN}
    attempt.result = results.get(outcome.verdict, Attempt.Result.NOT_SENT)
    attempt.seconds, attempt.status, attempt.error = outcome.seconds, outcome.status, outcome.error
    # A wait that a menu was given is for all menus, and not for its chat.
    is_chats_wait = outcome.retry_after and not attempt.message.is_menu
    wait = timedelta(seconds=outcome.retry_after if is_chats_wait else 0)
    attempt.busy_until = max(now + wait, attempt.started_at + pacing.gap_after(attempt.chat_id))


def _change_state(message: Message, attempt: Attempt, outcome: Outcome, now: datetime) -> None:
    message.error = outcome.error
    if outcome.ok:
        message.state = State.SENT
        if isinstance(outcome.result, dict):
            message.telegram_message_id = outcome.result.get("message_id")
    elif outcome.verdict is Verdict.UNKNOWN and message.kind in Message.REPEATABLE:
        message.state = State.QUEUED
        message.due_at = now + RETRY.after_failures(attempt.number)
    elif outcome.verdict is Verdict.UNKNOWN:
        message.state = State.UNKNOWN
    elif _can_retry(attempt, outcome):
        message.state = State.QUEUED
    elif left_out := plainer.next_form(attempt.message, outcome):
        message.state, message.left_out = State.QUEUED, left_out
    elif outcome.verdict is Verdict.REFUSED and message.chat_id == attempt.chat_id:
        # No plainer form has helped, so a resend starts again from the full one.
        message.left_out = ""
        # People delete messages, and an outdated button or menu is harmless.
        is_harmless = message.kind in (Message.Kind.TIDY, Message.Kind.MENU)
        message.state = State.CANCELLED if is_harmless else State.FAILED
    else:
        message.state = State.QUEUED
    message.settled_at = None if message.state == State.QUEUED else now
