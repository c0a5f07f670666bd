"""The reminder to pay, and the news of money that is owed or repaid."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from bot import queries
from bot.claims.cards import card_of
from bot.claims.extensions import Extension, Occasion
from bot.claims.parties import standing_shown
from bot.claims.texts import holds
from bot.models import Message
from bot.outbox.queue import enqueue
from bot.telegram.markup import Text
from bot.words.values import Html
from bot.words.voice import Voice
from pools import ledger
from pools.books import open_books
from pools.kit import clock, jobs
from pools.models import Claim, Event, Pool, Reason
from pools.queries import CHUNK
from pools.receipts.confirming import PAID_TWICE

# The reminder goes when this share of the time to pay is left, but no sooner than a day before.
SHARE_LEFT = 1 / 3
LONGEST_LEAD = timedelta(days=1)


class Owed(Extension):
    def postscript(self, voice: Voice, claim: Claim, reason: str) -> Html | None:
        is_owed = claim.is_paid and reason != Reason.SWITCHED
        return voice.line(holds.OWED, amount=claim.price) if is_owed else None


def _chats(claims: Sequence[Claim]) -> dict[int, int]:
    contacts = queries.contacts_of({claim.holder_id for claim in claims})
    return {contact.pk: contact.chat_id for contact in contacts if not contact.blocked}


def tell(events: Sequence[Event], **signal: Any) -> None:
    """The news that a paid claim has ended speaks of its money itself."""
    news = [
        (event.claim, _words(event, event.claim))
        for event in events
        if event.kind in (Event.Kind.OWED, Event.Kind.REPAID) and event.reason != Reason.RELEASED
        if event.claim
    ]
    if news:
        chats = _chats([claim for claim, _ in news])
        enqueue(
            [
                Message(
                    chat_id=chats[claim.holder_id], kind=Message.Kind.NEWS, params=text.params()
                )
                for claim, text in news
                if claim.holder_id in chats
            ]
        )


def _words(event: Event, claim: Claim) -> Text:
    voice = Voice.to(claim.holder, claim.pool)
    if event.kind == Event.Kind.REPAID:
        return voice.message(holds.REPAID, amount=claim.price)
    why = holds.PAID_TWICE if event.reason == PAID_TWICE else holds.PAID_TOO_LATE
    return voice.join([voice.line(why), voice.line(holds.OWED, amount=claim.price)])


ledger.recorded.connect(tell)


def _unreminded(now: datetime, lead: timedelta = LONGEST_LEAD) -> QuerySet[Claim]:
    waiting = Claim.objects.filter(state=Claim.State.HELD, awaits=Claim.Awaits.PAYMENT)
    return waiting.filter(reminded=False, expires_at__lte=now + lead)


def _due_in(pool: Pool) -> list[int]:
    now, lead = clock.now(), min(timedelta(seconds=pool.hold_seconds * SHARE_LEFT), LONGEST_LEAD)
    holds = _unreminded(now, lead).filter(pool=pool).values_list("pk", "claimed_at", "expires_at")
    # A hold that an event's end cuts short may be inside the lead from its beginning.
    return [
        pk for pk, since, until in holds if until and until - now <= (until - since) * SHARE_LEFT
    ]


@jobs.sweep("payment reminders", wakes_for=lambda now: [_unreminded(now)])
def remind_to_pay() -> None:
    pools = Pool.objects.filter(pk__in=_unreminded(clock.now()).values("pool"))
    jobs.for_each("pool", [pool.pk for pool in pools if _due_in(pool)], _remind_in)


def _remind_in(pool_id: int) -> None:
    """The reminders commit together with their marks, so each is queued once."""
    with open_books(pool_id, "clock") as books:
        claims = books.numbered(_due_in(books.pool)[:CHUNK])
        Claim.objects.filter(pk__in=[claim.pk for claim in claims]).update(reminded=True)
        chats = _chats(claims)
        enqueue([_reminder(c, chats[c.holder_id]) for c in claims if c.holder_id in chats])


def _reminder(claim: Claim, chat_id: int) -> Message:
    voice = Voice.to(claim.holder, claim.pool)
    text = voice.preceded(voice.line(holds.REMINDER), card_of(claim, Occasion.LOOKED_UP))
    about = {"claim": claim, "drawn_for": standing_shown(claim)}
    return Message(chat_id=chat_id, kind=Message.Kind.NEWS, params=text.params(), **about)
