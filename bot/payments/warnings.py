"""Charges and refunds."""

from collections.abc import Iterator
from datetime import timedelta

from bot.models import Message, SupportTexts
from pools.concerns import Concern, Rank, Survey, finder
from pools.kit.counts import counted
from pools.models import Event, Payment

# A refund goes ahead of everything else in the queue, and takes seconds.
LONG_OWED = timedelta(hours=1)
# Nothing has to be done about a stranger's charge, so its warning ends by age.
RECENT_CHARGE = timedelta(days=1)


@finder(Rank.MONEY)
def _payments(survey: Survey) -> Iterator[Concern]:
    owed = Payment.objects.filter(state=Payment.State.REFUND_OWED)
    refused = owed.filter(messages__kind=Message.Kind.REFUND, messages__state=Message.State.FAILED)
    if number := refused.distinct().count():
        yield Concern(
            "refunds_refused",
            f"Telegram refused {counted(number, 'refund')}",
            "The money stays owed, and Dibs tries again. Read the error: "
            "the bot's balance of Stars may be too low.",
            Message,
            {"state__exact": Message.State.FAILED, "kind__exact": Message.Kind.REFUND},
        )
    late = owed.filter(events__kind=Event.Kind.REFUND_OWED, events__at__lt=survey.now - LONG_OWED)
    if number := late.distinct().count():
        yield Concern(
            "refunds_overdue",
            f"{counted(number, 'refund')} still owed after an hour",
            "Find the refund in the send queue to see what holds it up. "
            "If it was made some other way, run `dibs reconcilepayments`.",
            Payment,
            {"state__exact": Payment.State.REFUND_OWED},
        )
    foreign = Payment.objects.filter(state=Payment.State.FOREIGN)
    if number := foreign.filter(paid_at__gt=survey.now - RECENT_CHARGE).count():
        yield Concern(
            "foreign_charges",
            f"{counted(number, 'charge')} that Dibs did not invoice",
            "Another program may be selling with this token. Dibs gave no slot and made no refund. "
            "If it is a bot of yours, set DIBS_FORWARD_URL. "
            "This warning ends a day after the last such charge.",
            Payment,
            {"state__exact": Payment.State.FOREIGN},
        )
    texts = SupportTexts.current()
    selling = survey.unclosed_pools.exclude(price_stars=0, price="").exists()
    if selling and not (texts.terms and texts.paysupport):
        yield Concern(
            "no_support_texts",
            "A pool has a price, but /terms or /paysupport has no text",
            "Telegram requires both of a bot that sells. Write them under Terms and support.",
            SupportTexts,
        )
