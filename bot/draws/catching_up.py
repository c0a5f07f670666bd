"""Prizes that were won while their winners could not be reached."""

from collections.abc import Collection

from django.conf import settings
from django.utils import timezone

from bot.models import Message
from pools.models import Claim


def untold_prizes(holder_ids: Collection[int]) -> list[Claim]:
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
