"""Chats that a pool requires its claimants to be in."""

from collections.abc import Iterator

from bot.models import Gate
from config.monitoring.figures import Figures
from config.monitoring.warnings.concern import Concern, Rank, finder
from pools.models import Pool


@finder(Rank.SOME_POOLS)
def _gates(figures: Figures) -> Iterator[Concern]:
    for gate in Gate.objects.exclude(problem="").order_by("chat"):
        if pools := [pool for pool in figures.unclosed_pools if pool.required_chat == gate.chat]:
            yield Concern(
                f"gate:{gate.chat}",
                f"The bot cannot check who is in {gate}",
                "Make the bot an admin there: until then nobody can claim in the pools that "
                f"require it. The problem: {gate.problem}",
                Pool,
                {"id__in": ",".join(str(pool.pk) for pool in pools)},
            )
