"""What happens when news of a slot may not have reached its holder."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from bot.claims.texts import cards
from bot.models import Attempt, Contact, Message
from bot.outbox.kinds import Handler
from bot.outbox.queue import enqueue
from bot.telegram.outcomes import Outcome
from bot.words.voice import Voice
from pools.claiming import collect
from pools.kit import jobs
from pools.kit.bots import of_this_bot
from pools.locks import lock_pools
from pools.models import Claim, Code

State = Message.State

# Long enough for a late answer or a press to settle it, short enough for an offer to be open.
POINTER_AFTER = timedelta(minutes=2)


class NewsHandler(Handler):
    """A slot counts as collected once its card is queued. That is undone if the card fails."""

    def note_failure(self, attempt: Attempt) -> None:
        if not (claim := _granted_claim(attempt.message)):
            return
        cards_of_slot = claim.messages.filter(drawn_for__startswith=Claim.State.GRANTED)
        tries = Attempt.objects.filter(message__in=cards_of_slot)
        others = tries.exclude(message=attempt.message, number=attempt.number)
        may_have_arrived = others.exclude(result=Attempt.Result.NOT_SENT)
        if may_have_arrived.exists() or cards_of_slot.filter(state=State.QUEUED).exists():
            return
        if Claim.objects.filter(pk=claim.pk).exclude(collected_at=None).update(collected_at=None):
            # The admin and the API may have shown the code meanwhile, so nobody else may get it.
            Code.objects.filter(pk=claim.code_id or 0, seen_at=None).update(seen_at=timezone.now())

    def note_outcome(self, attempt: Attempt, outcome: Outcome) -> None:
        """An operator may have resent a card that had failed."""
        if outcome.ok and (claim := _granted_claim(attempt.message, collected_at=None)):
            collect([claim])


def _granted_claim(news: Message, **conditions: None) -> Claim | None:
    """The slot that this news speaks of, if it still stands so, with its pool locked."""
    granted = Claim.objects.filter(pk=news.claim_id or 0, state=Claim.State.GRANTED, **conditions)
    if not (pool_ids := list(granted.values_list("pool", flat=True))):
        return None
    lock_pools(pool_ids)
    claim = granted.first()
    return claim if claim and news.drawn_for in (claim.standing, claim.sized_standing) else None


def _unfollowed(now: datetime) -> QuerySet[Message]:
    return Message.objects.filter(
        state=State.UNKNOWN,
        priority=Message.Priority.NEWS,
        needs_pointer=True,
        settled_at__lte=now - POINTER_AFTER,
    )


@jobs.sweep("pointers", wakes_for=lambda now: [_unfollowed(now)])
def send_pointers() -> None:
    """Point to /mine, once, where news of a slot may have been lost."""
    overdue = _unfollowed(timezone.now())

    @transaction.atomic
    def point(news: Message) -> None:
        taken = overdue.filter(pk=news.pk).update(needs_pointer=False)
        if taken and (claim := news.claim) and _may_be_unaware(news, claim):
            params = Voice.to(claim.holder, claim.pool).message(cards.POINTER).params()
            pointer = Message(chat_id=news.chat_id, kind=Message.Kind.POINTER, params=params)
            pointer.claim, pointer.drawn_for = claim, claim.standing
            enqueue([pointer])

    jobs.for_each("message", overdue.select_related("claim__pool"), point)


def _may_be_unaware(news: Message, claim: Claim) -> bool:
    # Later news that is itself unknown will get its own pointer.
    later = claim.messages.filter(
        Q(state__in=[*Message.PENDING, State.SENT]) | Q(state=State.UNKNOWN, needs_pointer=True),
        pk__gt=news.pk,
    )
    reachable = Contact.objects.filter(of_this_bot(), pk=claim.holder_id, blocked=False)
    return claim.is_live and reachable.exists() and not later.exists()
