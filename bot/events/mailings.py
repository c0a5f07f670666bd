"""Reminders and the news of a change, queued when they are due and a chunk at a time.

A message that waited in the queue for its time would hold back all later news of its claim.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from bot import queries
from bot.claims.cards import cancel_button
from bot.claims.texts import applying, cards
from bot.door.cards import with_pass
from bot.events import texts
from bot.events.details import calendar_button, shown_start, with_details
from bot.events.models import Mailing
from bot.models import Message
from bot.outbox.queue import enqueue
from bot.telegram.markup import Text
from bot.words.voice import Button, Voice
from pools import activity
from pools.admission import is_moved_to_another_day, refusal_to_cancel
from pools.events import reminders
from pools.events.times import before
from pools.kinds import not_over
from pools.kit import jobs
from pools.models import Claim, Pool

State = Claim.State
# This is far more than can be sent in the second between two sweeps.
CHUNK = 500
# The `lead` of the news of a change.
CHANGE = 0

BEGUN = "The event has begun."
OVER = "The event is over, or called off."
REPLACED = "The event has changed since, or a later reminder is due."


@jobs.sweep("reminders", wakes_for=lambda now: [activity.ledger_moved(now)])
def _queue_and_plan() -> datetime | None:
    """Returns when it is next due."""
    now = timezone.now()
    if _queue(pools := _with_mailings(now), now):
        return now
    starts = ((reminders.reminded_of(pool), pool) for pool in pools)
    times = (before(at, lead, pool.zone) for at, pool in starts for lead in pool.remind_seconds)
    return min((at for at in times if at > now), default=None)


def queue_due() -> bool:
    """Returns whether there was any to queue."""
    now = timezone.now()
    return _queue(_with_mailings(now), now)


def _with_mailings(now: datetime) -> list[Pool]:
    on = Pool.objects.filter(not_over(now), starts_at__isnull=False, called_off_at=None)
    return list(on.exclude(revision=0, remind_seconds=[]))


def _queue(pools: Sequence[Pool], now: datetime) -> bool:
    due = [(pool, lead) for pool in pools for lead in _due(pool, now)]
    finished = Mailing.objects.filter(pool__in={pool.pk for pool, _ in due}, is_done=True)
    done = set(finished.values_list("pool", "revision", "lead"))
    leads: dict[Pool, list[int]] = {}
    for pool, lead in due:
        if (pool.pk, pool.revision, lead) not in done:
            leads.setdefault(pool, []).append(lead)
    jobs.for_each("pool", leads, lambda pool: [_queue_chunk(pool, lead) for lead in leads[pool]])
    return bool(leads)


def _due(pool: Pool, now: datetime) -> Iterator[int]:
    if pool.revision:
        yield CHANGE
    if lead := reminders.due_lead(pool, now):
        yield lead


@transaction.atomic
def _queue_chunk(pool: Pool, lead: int) -> None:
    """The pool is not locked. If a change makes a message untrue, `objections` cancels it."""
    locked = Mailing.objects.select_for_update(no_key=True)
    mailing, _ = locked.get_or_create(pool=pool, revision=pool.revision, lead=lead)
    if mailing.is_done:
        return
    rest = _audience(pool, lead).filter(pk__gt=mailing.cursor).select_related("holder", "code")
    claims = list(rest.order_by("pk")[:CHUNK])
    contacts = queries.contacts_of([c.holder_id for c in claims if not c.holder.is_erased])
    chats = {contact.pk: contact.chat_id for contact in contacts if not contact.blocked}
    enqueue(
        [_message(each, lead, chats[each.holder_id]) for each in claims if each.holder_id in chats]
    )
    mailing.cursor = claims[-1].pk if claims else mailing.cursor
    mailing.is_done = len(claims) < CHUNK
    mailing.save(update_fields=["cursor", "is_done"])


def _audience(pool: Pool, lead: int) -> QuerySet[Claim]:
    if lead == CHANGE:
        return pool.claims.filter(state__in=Claim.LIVE, claimed_at__lte=pool.revised_at)
    return reminders.to_remind(pool, lead)


def _message(claim: Claim, lead: int, chat_id: int) -> Message:
    message = Message(chat_id=chat_id, claim=claim, key=_key_of(claim, lead))
    # If the claim moves on first, its new card has the time and place as they are.
    message.drawn_for = claim.standing
    if lead == CHANGE:
        message.kind, message.params = Message.Kind.REVISION, _news_of_change(claim).params()
        message.needs_pointer = claim.state == State.GRANTED
    else:
        message.kind, message.params = Message.Kind.REMINDER, _reminder(claim).params()
    return message


def sample_of_change(pool: Pool) -> Text:
    """For a preview: in the language of its posts, and without the pass or the buttons."""
    voice = Voice(pool.post_language, pool)
    text = with_details(voice, pool, voice.message(texts.CHANGED))
    return _with_old_start(voice, pool, text, pool.revised_at or pool.created_at)


def _news_of_change(claim: Claim) -> Text:
    voice = Voice.to(claim.holder, claim.pool)
    buttons = []
    if claim.state == State.GRANTED:
        buttons = [calendar_button(voice, claim), *_way_out(voice, claim)]
    elif claim.state == State.WAITING:
        buttons = [cancel_button(voice, cards.LEAVE_BUTTON, claim)]
    elif claim.state == State.APPLIED:
        buttons = [cancel_button(voice, applying.RETRACT_BUTTON, claim)]
    text = with_details(voice, claim.pool, voice.message(texts.CHANGED, buttons))
    text = _with_old_start(voice, claim.pool, text, claim.claimed_at)
    if claim.is_bought and is_moved_to_another_day(claim) and not refusal_to_cancel(claim):
        text = voice.extended(text, voice.line(texts.MAY_CANCEL))
    # It takes the place of a reminder that is due about now, so it must have the pass too.
    return with_pass(voice, claim, text)


def _with_old_start(voice: Voice, pool: Pool, text: Text, known_at: datetime) -> Text:
    """Add the start that someone knew at that time, if it is not the one that holds now."""
    if not (old := pool.start_as_of(known_at)) or old == pool.starts_at:
        return text
    return voice.extended(text, voice.line(texts.PLANNED_FOR, time=shown_start(voice, pool, old)))


def _reminder(claim: Claim) -> Text:
    voice = Voice.to(claim.holder, claim.pool)
    reminder = voice.message(texts.REMINDER, _way_out(voice, claim))
    # It is the newest message at the door, where there may be no connection to ask for more.
    return with_pass(voice, claim, with_details(voice, claim.pool, reminder))


def _way_out(voice: Voice, claim: Claim) -> list[Button]:
    return [] if refusal_to_cancel(claim) else [cancel_button(voice, texts.GIVE_UP_BUTTON, claim)]


def _key_of(claim: Claim, lead: int) -> str:
    return f"event:{claim.pk}:{claim.pool.revision}:{lead}"


def objections(messages: Sequence[Message]) -> dict[int, str]:
    """By id, why each of these messages is no longer true, or "" if it still is."""
    claims = Claim.objects.select_related("pool").in_bulk({each.claim_id for each in messages})
    return {each.pk: _objection(each, claims[each.claim_id]) for each in messages}


def _objection(message: Message, claim: Claim) -> str:
    pool, now = claim.pool, timezone.now()
    lead: int | None = CHANGE
    if pool.called_off_at or not pool.is_event or pool.is_over(now):
        return OVER
    if message.kind == Message.Kind.REMINDER:
        if reminders.reminded_of(pool) <= now:
            return BEGUN
        lead = reminders.due_lead(pool, now)
    return "" if lead is not None and message.key == _key_of(claim, lead) else REPLACED
