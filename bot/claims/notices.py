"""Ledger events turned into messages, so a person is told the same whoever caused the change.

This runs inside the change's transaction. It locks no holder or pool: it writes only messages, and
the claims that the change has already locked.
"""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bot import queries
from bot.claims.cards import approval_of, card_of, ending_of, occasion_of
from bot.claims.extensions import EXTENSIONS, Occasion, first, with_follow_ups
from bot.claims.invoices import invoice_for
from bot.claims.parties import standing_shown
from bot.claims.tidying import tidy_earlier_cards
from bot.models import Contact, Message
from bot.outbox.queue import enqueue
from bot.telegram.markup import Text
from pools import gateway
from pools.claiming import collect, places_in_line
from pools.deadlines import stop_clocks
from pools.models import Claim, Event, Reason

Kind = Event.Kind
ABOUT_A_CLAIM = (*Claim.State.values, Kind.CODE_REPLACED, Kind.PARTY_CHANGED)
# A chat takes one message a second, and whoever comes back has come for something else.
MAX_CAUGHT_UP = 10


def tell(events: Sequence[Event], **kwargs: Any) -> None:

    worth_telling = [event for event in events if _is_news(event)]
    if not worth_telling:
        return
    # No message for someone who blocked the bot or never started it. See `catch_up`.
    holder_ids = {event.holder_id for event in worth_telling if event.holder_id}
    contacts = [contact for contact in queries.contacts_of(holder_ids) if not contact.blocked]
    chats = {contact.pk: contact.chat_id for contact in contacts}
    told = [(e, chats[e.holder_id]) for e in worth_telling if e.holder_id in chats]
    claims = [event.claim for event, _ in told if event.claim]
    places = places_in_line(claims)
    collect(claims)
    stop_clocks([claim for claim in claims if claim.state in Claim.TIMED])
    # A claim that this very change has made has no cards.
    if moved_on := [e.claim for e, _ in told if e.claim and e.claim.claimed_at != e.at]:
        tidy_earlier_cards(moved_on)
    news = [m for e, chat in told for m in (*_approval(e, chat), _notice(e, chat, places))]
    enqueue(with_follow_ups(news))


def _approval(event: Event, chat_id: int) -> list[Message]:
    """An invoice has no room for the decision and its note, so those go ahead of it."""
    claim = event.claim
    if event.reason != Reason.APPROVED or not claim or not claim.has_invoice:
        return []
    return [
        Message(
            chat_id=chat_id,
            kind=Message.Kind.NEWS,
            claim=claim,
            drawn_for=claim.standing,
            params=approval_of(claim).params(),
        )
    ]


def catch_up(contacts: Sequence[Contact]) -> None:
    """Tell people who can be reached again, or at last, what they won or lost meanwhile."""
    chats = {contact.pk: contact.chat_id for contact in contacts}
    events = [event for event in _untold(list(chats)) if _is_news(event)]
    for holder_id in {event.holder_id for event in events if event.holder_id}:
        theirs = [event for event in events if event.holder_id == holder_id][-MAX_CAUGHT_UP:]
        claims = [event.claim for event in theirs if event.claim]
        collect(claims)
        # The API may have collected one while the bot could not write to them.
        gateway.bot.ask_winners([claim for claim in claims if claim.state == Claim.State.GRANTED])
        tidy_earlier_cards(claims)
        enqueue(with_follow_ups([_late_notice(event, chats[holder_id]) for event in theirs]))
    prizes = [claim for each in EXTENSIONS for claim in each.untold(list(chats))]
    collect(prizes)
    news = [_news(each, chats[each.holder_id], card_of(each, Occasion.NEWS)) for each in prizes]
    enqueue(with_follow_ups(news))


def _untold(holder_ids: list[int]) -> QuerySet[Event]:
    lost = [Message.State.CANCELLED, Message.State.FAILED]
    # One that an operator has given up or resent may have arrived, whatever became of it then.
    arrived = Message.objects.filter(~Q(state__in=lost) | Q(decisions__isnull=False))
    newer = Claim.objects.filter(holder=OuterRef("holder"), pool=OuterRef("pool"))
    later = Event.objects.filter(claim=OuterRef("claim"), pk__gt=OuterRef("pk"))
    ended = Q(kind__in=[Kind.RELEASED, Kind.EXPIRED, Kind.DECLINED]) & ~Q(actor="holder")
    # An older Dibs did not note which payment such news was about.
    unnamed = Q(payment=None, claim=None, created_at__gte=OuterRef("at"))
    refund_news = arrived.filter(
        Q(payment=OuterRef("payment")) | unnamed,
        chat_id=OuterRef("holder__contact__chat_id"),
        kind=Message.Kind.NEWS,
    )
    refunded = Q(~Exists(refund_news), kind=Kind.REFUND_OWED)
    won = Q(
        ~Exists(later.filter(kind__in=ABOUT_A_CLAIM)),
        # Whoever won by a press in a channel was given a link, and gets the card by following it.
        ~Q(actor="holder", reason="") | Exists(Message.objects.filter(claim=OuterRef("claim"))),
        kind__in=[*Claim.TAKING, Kind.CODE_REPLACED, Kind.PARTY_CHANGED],
        claim__state__in=Claim.TAKING,
        pool__called_off_at=None,
        # Prizes are found by their picks.
        claim__ticket=None,
    )
    return Event.objects.filter(
        ended | refunded | won,
        ~Exists(arrived.filter(claim=OuterRef("claim"), created_at__gte=OuterRef("at"))),
        ~Exists(newer.filter(pk__gt=OuterRef("claim"))),
        holder__in=holder_ids,
        # The news of anything older may have been sent and pruned.
        at__gt=timezone.now() - settings.KEEP_MESSAGES,
    ).order_by("pk")


def _late_notice(event: Event, chat_id: int) -> Message:
    """The clock of an offer or a hold is running, so it names its end and not its length."""
    claim = event.claim
    if claim and claim.has_invoice:
        return invoice_for(claim, chat_id, first=False)
    if claim and claim.state in Claim.TIMED:
        return _news(claim, chat_id, card_of(claim, Occasion.LOOKED_UP))
    return _notice(event, chat_id, {})


def _is_news(event: Event) -> bool:
    if event.kind == Kind.REFUND_OWED:
        # The notice of the release itself speaks of the refund.
        return event.reason != Reason.RELEASED
    return event.kind in ABOUT_A_CLAIM and not event.is_about_an_entry


def _notice(event: Event, chat_id: int, places: dict[int, int]) -> Message:
    claim = event.claim
    if not claim:
        text = first(each.notice(event) for each in EXTENSIONS)
        assert text
        params = text.params()
        return Message(
            chat_id=chat_id, kind=Message.Kind.NEWS, payment=event.payment, params=params
        )
    if claim.has_invoice:
        return invoice_for(claim, chat_id, first=True)
    if not claim.is_live:
        text = ending_of(claim, event.reason, event.payment)
    else:
        replaced = event.kind == Kind.CODE_REPLACED
        occasion = Occasion.CODE_REPLACED if replaced else occasion_of(event.reason)
        text = card_of(claim, occasion, places.get(claim.pk, 0))
    notice = _news(claim, chat_id, text)
    # A crowd joining or leaving a waitlist must not hold up the winners' news.
    if claim.state == Claim.State.WAITING or event.reason == Reason.LEFT:
        notice.kind = Message.Kind.REPLY
    return notice


def _news(claim: Claim, chat_id: int, text: Text) -> Message:
    news = Message(chat_id=chat_id, kind=Message.Kind.NEWS, claim=claim, params=text.params())
    news.drawn_for, news.needs_pointer = standing_shown(claim), claim.state in Claim.TAKING
    return news
