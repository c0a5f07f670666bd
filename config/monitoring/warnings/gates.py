"""Chats that a pool requires its claimants to be in."""

from collections.abc import Iterator

from bot.channels.causes import cure_for_check
from bot.models import Gate
from config.monitoring.figures import Figures
from config.monitoring.warnings.concern import Concern, Rank, finder
from pools.models import Pool


@finder(Rank.SOME_POOLS)
def _gates(figures: Figures) -> Iterator[Concern]:
    for gate in Gate.objects.exclude(problem="", failures=0).order_by("chat"):
        pools = [pool for pool in figures.unclosed_pools if gate.chat in pool.required_chats]
        if pools and gate.trouble:
            yield Concern(
                f"gate:{gate.chat}",
                f"The bot cannot check who is in {gate}",
                f"{cure_for_check(gate.trouble)} Until then people are turned away from the pools "
                f"that require it. The problem: {gate.trouble}",
                Pool,
                {"id__in": ",".join(str(pool.pk) for pool in pools)},
            )
