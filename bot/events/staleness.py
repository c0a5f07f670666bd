"""Whether a reminder, or the news of a change, is still true. Its key says what it was for."""

from collections.abc import Sequence

from django.utils import timezone

from bot.models import Message
from pools.events.reminders import due_lead
from pools.models import Claim

Kind = Message.Kind

BEGUN = "The event has begun."
OVER = "The event is over, or called off."
REPLACED = "The event has changed since, or a later reminder is due."


def key_of(claim: Claim, lead: int) -> str:
    return f"event:{claim.pk}:{claim.pool.revision}:{lead}"


def objections(messages: Sequence[Message]) -> dict[int, str]:
    """By id. It asks the database only if some are about an event."""
    about = [each for each in messages if each.kind in (Kind.REMINDER, Kind.REVISION)]
    claims = Claim.objects.select_related("pool").in_bulk({each.claim_id for each in about})
    return {each.pk: _objection(each, claims[each.claim_id]) for each in about}


def _objection(message: Message, claim: Claim) -> str:
    pool, now = claim.pool, timezone.now()
    lead: int | None = 0
    if pool.called_off_at or not pool.is_event or pool.is_over(now):
        return OVER
    if message.kind == Kind.REMINDER:
        if pool.starts_at and pool.starts_at <= now:
            return BEGUN
        lead = due_lead(pool, now)
    return "" if lead is not None and message.key == key_of(claim, lead) else REPLACED
