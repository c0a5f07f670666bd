"""Where giveaways join the bot."""

from collections.abc import Sequence

from bot.draws import claims as claims
from bot.draws import edits, page, winners
from bot.draws.posting import GiveawayLayout
from bot.posts import layouts
from bot.public.summaries import SUMMARIES
from pools import fields, ledger
from pools.models import Event, Pool
from pools.subjects import Subject

ledger.recorded.connect(edits.hurry)
layouts.register(GiveawayLayout())
SUMMARIES[fields.GIVEAWAY] = page.summary_of


class Draws(Subject):
    def before_ledger(self, pool: Pool, events: Sequence[Event]) -> None:
        if pool.sealed:
            winners.note_missed_news(pool, events)
