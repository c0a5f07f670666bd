"""Chats that a pool requires its claimants to be in."""

from collections.abc import Iterator

from django.utils import timezone

from bot.channels.causes import cure_for_check
from bot.gates.models import Gate
from pools.concerns import Concern, Rank, Survey, finder
from pools.models import Pool


@finder(Rank.SOME_POOLS)
def _gates(survey: Survey) -> Iterator[Concern]:
    for gate in Gate.objects.exclude(problem="", failures=0).order_by("chat"):
        gated = survey.unclosed_pools.exclude(required_chat="", more_chats=[]).order_by("pk")
        pools = [pool for pool in gated if gate.chat in pool.required_chats]
        if pools and gate.trouble:
            again = gate.next_look_at and timezone.localtime(gate.next_look_at)
            when = f" Dibs looks the name up again at {again:%F %R %Z}." if again else ""
            yield Concern(
                f"gate:{gate.chat}",
                f"The bot cannot check who is in {gate}",
                f"{cure_for_check(gate.trouble)} Until then people are turned away from the pools "
                f"that require it.{when} The problem: {gate.trouble}",
                Pool,
                {"id__in": ",".join(str(pool.pk) for pool in pools)},
            )
