"""A token that is another bot's than before."""

from collections.abc import Iterator

from bot import changeover
from bot.models import Message
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder
from pools.kit.counts import counted
from pools.models import Payment


@finder(Rank.NOTHING_LEAVES)
def _another_bot(figures: Figures) -> Iterator[Concern]:
    if left := changeover.leftovers():
        yield Concern(
            "another_bot",
            f"The token is no longer that of {' and '.join(left.bots)}",
            "People keep their slots, but hear nothing until they start the new bot. The old "
            "bot's posts are not updated, its buttons, links and invoices do not work, and only "
            f"it can refund its payments. Held back: {counted(left.messages, 'message')} and "
            f"{counted(left.broadcasts, 'broadcast')}. If this is a mistake, put the old "
            "TELEGRAM_BOT_TOKEN back and restart. Otherwise decide on the send queue's page or "
            "with `dibs changebot`, make the new bot an admin of your chats, and announce again.",
            Message,
            {"state__exact": Message.State.QUEUED},
        )


@finder(Rank.MONEY)
def _refunds_of_another_bot(figures: Figures) -> Iterator[Concern]:
    if owed := changeover.refunds_owed().count():
        yield Concern(
            "another_bots_refunds",
            f"{counted(owed, 'refund')} can be made only by the bot that took the money",
            "Run `dibs changebot --refund` with that bot's token in TELEGRAM_BOT_TOKEN. "
            "It makes these refunds and nothing else.",
            Payment,
            {"state__exact": Payment.State.REFUND_OWED},
        )
