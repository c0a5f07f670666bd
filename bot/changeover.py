"""The token is another bot's now. What was queued for the old bot waits for an operator's word."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from bot.broadcasts.models import Broadcast
from bot.models import BotProfile, Contact, Message
from bot.outbox import queue, settling
from bot.payments.sending import book_refund
from bot.telegram.client import TelegramError, submit
from pools.kit.bots import bot_id, of_this_bot
from pools.models import Payment

Kind = Message.Kind
DROPPED = "It was queued for another bot, and an operator dropped it."
NOT_STARTED = "It was queued for another bot, and the person has not started this one."
NOT_OURS = "It edits a message of another bot."


@dataclass(frozen=True)
class Leftovers:
    """What waits for a decision."""

    bots: list[str]
    messages: int
    broadcasts: int


def leftovers() -> Leftovers | None:
    """An old bot's profile stays until the operator decides. One that nobody used is ignored."""
    old = BotProfile.objects.exclude(of_this_bot("pk"))
    names = {profile.pk: profile.username for profile in old}
    waiting = _messages().order_by().values_list("bot_id", flat=True).distinct()
    scheduled = list(_broadcasts().values_list("bot_id", flat=True))
    used = [pk for pk in names if Contact.objects.filter(bot_id=pk).exists()]
    posted = Message.objects.filter(bot_id__in=names, post__isnull=False)
    ids = {*waiting, *scheduled, *used, *posted.values_list("bot_id", flat=True)}
    if not ids:
        return None
    bots = [f"@{names[pk]}" if names.get(pk) else f"bot {pk}" for pk in sorted(ids)]
    return Leftovers(bots, _messages().count(), len(scheduled))


def refunds_owed() -> QuerySet[Payment]:
    """Only the bot that took a charge can refund it."""
    return Payment.objects.filter(state=Payment.State.REFUND_OWED).exclude(of_this_bot())


@transaction.atomic
def drop() -> str:
    """Send nothing of what was queued for the old bot. Return what to tell the operator."""
    _broadcasts().update(state=Broadcast.State.CANCELLED)
    dropped = queue.cancel(_messages(), DROPPED)
    _forget_old_bots()
    return f"Messages dropped: {dropped:,}."


@transaction.atomic
def hand_over() -> str:
    """Send it through this bot, to those whom it can reach. Return what to tell the operator."""
    _broadcasts().update(bot_id=bot_id())
    # A message id of the old bot's would name some other message of this one's.
    dropped = queue.cancel(_messages().filter(kind__in=[Kind.EDIT, Kind.TIDY]), NOT_OURS)
    started = Contact.objects.filter(of_this_bot()).values("chat_id")
    dropped += queue.cancel(
        _messages().filter(chat_id__gt=0).exclude(chat_id__in=started), NOT_STARTED
    )
    kept = _messages().update(bot_id=bot_id())
    _forget_old_bots()
    return f"Messages that this bot will send: {kept:,}. Dropped, as out of its reach: {dropped:,}."


def make_refunds() -> int:
    """Make this token's owed refunds and nothing else, so that an old token can be lent for it."""
    refunds = Message.objects.filter(
        kind=Kind.REFUND, payment__state=Payment.State.REFUND_OWED, payment__bot_id=bot_id()
    )
    made = 0
    for refund in refunds.order_by("pk"):
        outcome = settling.in_effect(refund, submit(refund.method, refund.params).result())
        if not outcome.ok:
            raise TelegramError(refund.method, outcome)
        with transaction.atomic():
            book_refund(refund)
            sent = {"state": Message.State.SENT, "error": "", "settled_at": timezone.now()}
            made += Message.objects.filter(pk=refund.pk).update(**sent)
    return made


def _messages() -> QuerySet[Message]:
    queued = Message.objects.filter(state=Message.State.QUEUED).exclude(kind=Kind.REFUND)
    return queued.exclude(of_this_bot())


def _broadcasts() -> QuerySet[Broadcast]:
    started = Broadcast.objects.filter(state__in=[Broadcast.State.RUNNING, Broadcast.State.PAUSED])
    return started.exclude(of_this_bot())


def _forget_old_bots() -> None:
    BotProfile.objects.exclude(of_this_bot("pk")).delete()
