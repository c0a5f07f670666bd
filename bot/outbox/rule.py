"""The one rule for whether a message may go. It is asked at the message's departure.

Whatever queued a message, and however long ago, it goes only if it is still true and still wanted.
The rule locks nothing: a change that commits after it has been asked is told by later news.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects

from bot.models import Contact, Message
from bot.outbox import kinds
from pools.kit.bots import is_this_bot, of_this_bot
from pools.models import Claim, Holder, Payment

Kind = Message.Kind

ERASED = "The person's data was erased."
BLOCKED = "The person has blocked the bot."
CODE_REPLACED = "Its code has been replaced since."
RESIZED = "The party has changed size since."
OUTDATED = "It is out of date: the claim is now {state}."
SUPERSEDED = "The person has claimed again since."
ANOTHER_BOT = "It belongs to another bot than the token's."
NOTHING_TO_EDIT = "The message that it edits is not known to have arrived."

# The `drawn_for` of a message about a ticket that has not won, and the states in which it is true.
NO_PRIZE_YET = "no prize yet"
MAY_YET_WIN = (Claim.State.ENTERED, Claim.State.LOST)


def without_waiting(messages: QuerySet[Message]) -> QuerySet[Message]:
    """Leave out those that stay queued: for their target, their own bot or a subject's reason."""
    unsent = Message.objects.filter(pk=OuterRef("target"), state__in=Message.PENDING)
    return messages.filter(
        Q(target=None) | Q(params__has_key="message_id") | ~Exists(unsent),
        of_this_bot() | Q(kind=Kind.REFUND),
        *(handler.not_waiting() for handler in kinds.handlers()),
    )


def objections(messages: Sequence[Message]) -> dict[int, str]:
    """For each message that must not go, its id and the reason. It takes only a few queries."""
    # Money that is owed goes back, whatever has become of its payer.
    messages = [message for message in messages if message.kind != Kind.REFUND]
    prefetch_related_objects([each for each in messages if each.target_id], "target")
    facts = _Facts(messages)
    return {message.pk: why for message in messages if (why := facts.objection_to(message))}


def objection(message: Message) -> str:
    return objections([message]).get(message.pk, "")


class _Person(NamedTuple):
    """A paid broadcast reads a thousand people a second, and a tuple costs less than two models."""

    blocked: bool
    erased_at: datetime | None


class _Facts:
    """How the people and the claims that some messages concern now stand."""

    def __init__(self, messages: Sequence[Message]) -> None:
        keys = {Holder.key_of(message.chat_id) for message in messages if message.chat_id > 0}
        contacts = Contact.objects.filter(of_this_bot(), holder__key__in=keys)
        people = contacts.values_list("chat_id", "blocked", "holder__erased_at")
        self.contacts = {row[0]: _Person(*row[1:]) for row in people}
        drawn = {message.claim_id for message in messages if message.drawn_for}
        self.claims = Claim.objects.only("state", "code", "party").in_bulk(drawn - {None})
        self.superseded = _superseded([c.pk for c in self.claims.values() if not c.is_live])
        self.of_subjects: dict[int, str] = {}
        for handler, own in kinds.by_handler(messages):
            self.of_subjects |= handler.objections(own)

    def objection_to(self, message: Message) -> str:
        if not is_this_bot((message.target or message).bot_id):
            return ANOTHER_BOT
        contact = self.contacts.get(message.chat_id)
        erased_at = contact and contact.erased_at
        if _was_blanked(message) or (erased_at and message.created_at < erased_at):
            return ERASED
        if why := self.of_subjects.get(message.pk):
            return why
        if contact and contact.blocked:
            return BLOCKED
        if message.kind == Kind.TIDY and not message.edited_id:
            return NOTHING_TO_EDIT
        if message.drawn_for and message.claim_id in self.superseded:
            return SUPERSEDED
        if message.drawn_for and message.claim_id:
            return _to_news(message.drawn_for, self.claims[message.claim_id])
        return ""


def _superseded(ended_ids: Sequence[int]) -> set[int]:
    """Ended claims that a newer one has followed. A paid one is left out, as its refund is news."""
    if not ended_ids:
        return set()
    newer = Claim.objects.filter(
        holder=OuterRef("holder"), pool=OuterRef("pool"), pk__gt=OuterRef("pk")
    )
    paid = Payment.objects.filter(claim=OuterRef("pk"))
    followed = Claim.objects.filter(Exists(newer), ~Exists(paid), pk__in=ended_ids)
    return set(followed.values_list("pk", flat=True))


def _was_blanked(message: Message) -> bool:
    """Erasure blanks a person's past messages, and they stay blank if the person comes back."""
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
