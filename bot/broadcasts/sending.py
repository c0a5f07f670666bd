"""What the outbox asks about a broadcast's copies as they leave."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, prefetch_related_objects

from bot.broadcasts import audiences, running
from bot.broadcasts.models import Broadcast
from bot.models import Attempt, Contact, Message
from bot.outbox import rule
from bot.outbox.kinds import BulkLine
from bot.posts.sending import PostHandler
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit.bots import of_this_bot
from pools.models import Claim, Holder
from pools.queries import claims_of

BANNED = "The person is banned."
STOPPED = "The person has unsubscribed from broadcasts."
NO_SLOT = "The person no longer has a slot in the pool."
NOT_IN_AUDIENCE = "The person is no longer among those whom the broadcast is for."

_PERSON = ("chat_id", "pk", "subscribed", "holder__banned", "holder__erased_at", "holder__name")


class BroadcastHandler(PostHandler):
    def bulk_lines(self, now: datetime) -> list[BulkLine]:
        # Rows that are read through the relation have their broadcast at hand.
        broadcasts = running.running_broadcasts(now)
        return [BulkLine(each.pk, each.paid, each.messages.all()) for each in broadcasts]

    def not_waiting(self) -> Q:
        paused = Broadcast.objects.filter(pk=OuterRef("broadcast"), state=Broadcast.State.PAUSED)
        return Q(broadcast=None) | ~Q(Exists(paused))

    def objections(self, messages: Sequence[Message]) -> dict[int, str]:
        prefetch_related_objects(messages, "broadcast")
        keys = {Holder.key_of(message.chat_id) for message in messages}
        contacts = Contact.objects.filter(of_this_bot(), holder__key__in=keys)
        # Tuples are far cheaper to make than models, and a paid broadcast sends 1,000 a second.
        people = {row.chat_id: row for row in contacts.values_list(*_PERSON, named=True)}
        copies = [(each, each.broadcast) for each in messages if each.broadcast]
        is_for_a_pool = any(broadcast.subject for _, broadcast in copies)
        claims = defaultdict(list)
        for claim in claims_of([person.pk for person in people.values()] if is_for_a_pool else []):
            claims[claim.holder_id].append(claim)
        return {
            copy.pk: _objection(broadcast, people.get(copy.chat_id), claims)
            for copy, broadcast in copies
        }

    def update_params(self, messages: Sequence[Message]) -> None:
        running.choose_versions(messages)

    def call_params(self, attempt: Attempt, content: dict[str, Any]) -> dict[str, Any]:
        paid = {"allow_paid_broadcast": True} if attempt.message.is_paid else {}
        return super().call_params(attempt, content | paid)

    def note_outcome(self, attempt: Attempt, outcome: Outcome) -> None:
        super().note_outcome(attempt, outcome)
        if outcome.verdict is Verdict.REFUSED and _refuses_paid_rate(attempt, outcome):
            broadcast = Broadcast.objects.filter(pk=attempt.message.broadcast_id or 0, paid=True)
            broadcast.update(paid=False, paid_refused=outcome.error)

    def can_retry(self, attempt: Attempt, refusal: Outcome) -> bool:
        return _refuses_paid_rate(attempt, refusal) or super().can_retry(attempt, refusal)

    def before_resend(self, message: Message) -> None:
        # The sweep closes it again, with totals that count this try.
        if message.broadcast:
            running.reopen(message.broadcast)


def _refuses_paid_rate(attempt: Attempt, refusal: Outcome) -> bool:
    """The attempt's broadcast is in memory as it was when the call was made."""
    return attempt.message.is_paid and refusal.says("FLOODSKIP_NOT_ALLOWED")


def _objection(broadcast: Broadcast, person: Any, claims: dict[int, list[Claim]]) -> str:
    if broadcast.state == Broadcast.State.CANCELLED:
        return running.BROADCAST_CANCELLED
    if not person:
        return ""
    if person.holder__banned:
        return BANNED
    if not person.subscribed and person.holder__erased_at and not person.holder__name:
        return rule.ERASED
    if not person.subscribed and not broadcast.about_slot:
        return STOPPED
    if not broadcast.subject or audiences.includes(broadcast, claims[person.pk]):
        return ""
    return NOT_IN_AUDIENCE if broadcast.audience else NO_SLOT
