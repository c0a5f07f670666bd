"""Checking would-be winners with Telegram, and reaching the winners who are hard to reach."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from bot import queries
from bot.draws.cards import confirmation_request
from bot.gates.membership import check_members
from bot.models import Decision, Message
from bot.outbox.queue import enqueue
from bot.outbox.rule import NO_PRIZE_YET
from bot.posts.models import Post
from bot.words.voice import Voice
from pools.draws.models import Intervention, Pick
from pools.gateway import UNSEEN, Membership
from pools.models import Claim, Event, Holder, Pool


def still_members(pool: Pool, holders: Sequence[Holder]) -> list[Membership]:
    user_ids = [holder.telegram_id or 0 for holder in holders]
    found = check_members(pool, user_ids)
    return [UNSEEN if found[each].is_unseen else found[each].member for each in user_ids]


def ask_to_confirm(claims: Sequence[Claim], deadline: datetime) -> None:
    """Those whom the bot cannot write to can only learn of it from the post."""
    _send_requests(claims, deadline)
    Post.objects.filter(pool=claims[0].pool).update(worded_at=None)


def _send_requests(claims: Sequence[Claim], deadline: datetime) -> None:
    contacts = queries.contacts_of({claim.holder_id for claim in claims})
    chats = {contact.pk: contact.chat_id for contact in contacts if not contact.blocked}
    messages = []
    for claim in claims:
        if chat_id := chats.get(claim.holder_id):
            text = confirmation_request(Voice.to(claim.holder, claim.pool), claim, deadline)
            message = Message(chat_id=chat_id, kind=Message.Kind.NEWS, params=text.params())
            message.claim, message.drawn_for = claim, NO_PRIZE_YET
            messages.append(message)
    enqueue(messages)


def ask_those_now_reachable(holder_ids: Collection[int]) -> None:
    """Being reachable confirms nobody, because an import of subscribers can bring it about."""
    asked = Pick.objects.filter(Pick.UNDECIDED, confirm_by__gt=timezone.now(), confirmed_at=None)
    theirs = asked.filter(claim__holder__in=holder_ids, draw__pool__called_off_at=None)
    for pick in theirs.select_related("claim__holder", "claim__pool"):
        assert pick.confirm_by
        _send_requests([pick.claim], pick.confirm_by)


def note_missed_news(pool: Pool, events: Sequence[Event]) -> None:
    """Record which tickets ran out of time without a message, and whether the organiser stopped it.

    Otherwise giving that message up, erasing the person or changing the bot would take a prize
    away, and the proof would blame the winner.
    """
    ran_out = {
        event.claim.pk: event.claim.ticket
        for event in events
        if event.claim
        and (event.kind == Event.Kind.EXPIRED or event.reason == Pick.Reason.UNCONFIRMED)
    }
    if not ran_out:
        return
    now, is_news = events[0].at, Q(kind=Message.Kind.NEWS) | Q(drawn_for__in=Claim.TIMED)
    news = Message.objects.filter(is_news, claim__in=ran_out)
    arrived = news.filter(state__in=[Message.State.SENT, Message.State.UNKNOWN])
    untold = Pick.objects.filter(claim__in=ran_out.keys() - arrived.values_list("claim", flat=True))
    # The news of an older win may have been sent and pruned.
    untold.exclude(won_at__lte=now - settings.KEEP_MESSAGES).update(untold=True)
    stopped = Q(decisions__action__in=[Decision.Action.GIVEN_UP, Decision.Action.MARKED_SENT])
    stopped |= Q(state=Message.State.QUEUED, kind=Message.Kind.NEWS)
    stopped |= Q(state=Message.State.CANCELLED, claim__holder__erased_at__gte=pool.draw.sealed_at)
    for claim_id in sorted(set(news.filter(stopped).values_list("claim", flat=True))):
        act = Intervention.Act.NEWS_STOPPED
        pool.draw.interventions.create(at=now, act=act, ticket=ran_out[claim_id])


def untold_prizes(holder_ids: Collection[int]) -> list[Claim]:
    """The prizes that these people won while they could not be reached."""
    # The news of anything older may have been sent and pruned.
    recent = timezone.now() - settings.KEEP_MESSAGES
    won = Claim.objects.filter(holder__in=holder_ids, pick__won_at__gt=recent)
    prizes = list(won.filter(state__in=Claim.TAKING).select_related("holder", "pool", "code"))
    lost = [Message.State.CANCELLED, Message.State.FAILED]
    told = Message.objects.filter(claim__in=prizes).exclude(state__in=lost)
    said = set(told.values_list("claim", "drawn_for"))
    return [
        prize
        for prize in prizes
        if (prize.pk, prize.standing) not in said and not prize.pool.called_off_at
    ]
