"""The one rule for whether a message may go. It is asked at the message's departure.

Whatever queued a message, and however long ago, it goes only if it is still true and still wanted.
The rule locks nothing: a change that commits after it has been asked is told by later news.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects

from bot.broadcasts.models import Broadcast
from bot.events import staleness
from bot.models import Contact, Message
from pools.kit.bots import is_this_bot, of_this_bot
from pools.models import Claim, Holder, Payment
from pools.queries import claims_of

Kind = Message.Kind

ERASED = "The person's data was erased."
BLOCKED = "The person has blocked the bot."
BANNED = "The person is banned."
STOPPED = "The person has unsubscribed from broadcasts."
NO_SLOT = "The person no longer has a slot in the pool."
BROADCAST_CANCELLED = "The broadcast was cancelled."
CODE_REPLACED = "Its code has been replaced since."
RESIZED = "The party has changed size since."
OUTDATED = "It is out of date: the claim is now {state}."
SUPERSEDED = "The person has claimed again since."
ANOTHER_BOT = "It belongs to another bot than the token's."
NOTHING_TO_EDIT = "The message that it edits is not known to have arrived."

# What a message about a sealed ticket is drawn for, and the states in which that holds.
NO_PRIZE_YET = "no prize yet"
MAY_YET_WIN = (Claim.State.ENTERED, Claim.State.LOST)


def without_waiting(messages: QuerySet[Message]) -> QuerySet[Message]:
    """Leave out those that stay queued: for their broadcast, their target or their own bot."""
    paused = Broadcast.objects.filter(pk=OuterRef("broadcast"), state=Broadcast.State.PAUSED)
    unsent = Message.objects.filter(pk=OuterRef("target"), state__in=Message.PENDING)
    foreign = Payment.objects.filter(pk=OuterRef("payment")).exclude(of_this_bot())
    return messages.filter(
        Q(broadcast=None) | ~Exists(paused),
        Q(target=None) | Q(params__has_key="message_id") | ~Exists(unsent),
        (of_this_bot() & ~Q(kind=Kind.REFUND)) | (Q(kind=Kind.REFUND) & ~Exists(foreign)),
    )


def objections(messages: Sequence[Message]) -> dict[int, str]:
    """By id, why each message must not go that must not. A few queries serve any number."""
    # Money that is owed goes back, whatever has become of its payer.
    messages = [message for message in messages if message.kind != Kind.REFUND]
    prefetch_related_objects([each for each in messages if each.broadcast_id], "broadcast")
    prefetch_related_objects([each for each in messages if each.target_id], "target")
    facts = _Facts(messages)
    return {message.pk: why for message in messages if (why := facts.objection_to(message))}


def objection(message: Message) -> str:
    return objections([message]).get(message.pk, "")


class _Person(NamedTuple):
    """Far cheaper to make than a contact and its holder, a thousand times a second."""

    chat_id: int
    pk: int
    blocked: bool
    subscribed: bool
    banned: bool
    erased_at: datetime | None
    name: str


_PERSON_COLUMNS = (
    *("chat_id", "pk", "blocked", "subscribed"),
    *("holder__banned", "holder__erased_at", "holder__name"),
)


class _Facts:
    """How the people and the claims that some messages concern now stand."""

    def __init__(self, messages: Sequence[Message]) -> None:
        keys = {Holder.key_of(message.chat_id) for message in messages if message.chat_id > 0}
        contacts = Contact.objects.filter(of_this_bot(), holder__key__in=keys)
        self.contacts = {row[0]: _Person(*row) for row in contacts.values_list(*_PERSON_COLUMNS)}
        drawn = {message.claim_id for message in messages if message.drawn_for}
        self.claims = Claim.objects.only("state", "code", "party").in_bulk(drawn - {None})
        self.superseded = _superseded([c.pk for c in self.claims.values() if not c.is_live])
        self.of_events = staleness.objections(messages)
        holder_ids = [
            self.contacts[message.chat_id].pk
            for message in messages
            if message.broadcast and message.broadcast.pool_id and message.chat_id in self.contacts
        ]
        granted = (claim for claim in claims_of(holder_ids) if claim.state == Claim.State.GRANTED)
        self.slots = {(claim.pool_id, claim.holder_id) for claim in granted}

    def objection_to(self, message: Message) -> str:
        if not is_this_bot((message.target or message).bot_id):
            return ANOTHER_BOT
        contact = self.contacts.get(message.chat_id)
        erased_at = contact and contact.erased_at
        if _was_blanked(message) or (erased_at and message.created_at < erased_at):
            return ERASED
        if message.broadcast and (why := self._to_broadcast(message.broadcast, contact)):
            return why
        if contact and contact.blocked:
            return BLOCKED
        if message.kind == Kind.TIDY and not message.edited_id:
            return NOTHING_TO_EDIT
        if message.drawn_for and message.claim_id in self.superseded:
            return SUPERSEDED
        if outdated := self.of_events.get(message.pk):
            return outdated
        if message.drawn_for and message.claim_id:
            return _to_news(message.drawn_for, self.claims[message.claim_id])
        return ""

    def _to_broadcast(self, broadcast: Broadcast, contact: _Person | None) -> str:
        if broadcast.state == Broadcast.State.CANCELLED:
            return BROADCAST_CANCELLED
        if not contact:
            return ""
        if contact.banned:
            return BANNED
        if not contact.subscribed and contact.erased_at and not contact.name:
            return ERASED
        if not contact.subscribed and not broadcast.about_slot:
            return STOPPED
        if broadcast.pool_id and (broadcast.pool_id, contact.pk) not in self.slots:
            return NO_SLOT
        return ""


def _superseded(ended_ids: Sequence[int]) -> set[int]:
    """Claims whose end is no news, because a newer one followed. That of a refund always is."""
    if not ended_ids:
        return set()
    newer = Claim.objects.filter(
        holder=OuterRef("holder"), pool=OuterRef("pool"), pk__gt=OuterRef("pk")
    )
    paid = Payment.objects.filter(claim=OuterRef("pk"))
    followed = Claim.objects.filter(Exists(newer), ~Exists(paid), pk__in=ended_ids)
    return set(followed.values_list("pk", flat=True))


def _was_blanked(message: Message) -> bool:
    """Erasure cancels what is queued and blanks the rest, which outlasts the person's return."""
    has_left_the_queue = message.attempt_number or message.settled_at
    return bool(has_left_the_queue and not message.content and not message.target)


def _to_news(drawn_for: str, claim: Claim) -> str:
    if drawn_for in (claim.standing, claim.sized_standing):
        return ""
    if drawn_for == NO_PRIZE_YET and claim.state in MAY_YET_WIN:
        return ""
    if drawn_for.startswith(f"{claim.state}*"):
        return RESIZED
    if drawn_for.startswith(claim.state):
        return CODE_REPLACED
    return OUTDATED.format(state=claim.state)
