"""Holds that waited for a payment or a confirmation when a backup was made."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, QuerySet
from django.utils import timezone

from pools.kit.counts import counted
from pools.models import Claim

TIME_TO_CATCH_UP = timedelta(days=3)


def unsettled() -> QuerySet[Claim]:
    awaited = (Claim.Awaits.PAYMENT, Claim.Awaits.CONFIRMATION)
    return Claim.objects.filter(state=Claim.State.HELD, awaits__in=awaited)


def prolong_holds() -> None:
    """Any of them may have been paid for since, and must not lapse before that can be repeated."""
    until = timezone.now() + TIME_TO_CATCH_UP
    unsettled().filter(expires_at__lt=until).update(expires_at=until)


def steps() -> Iterator[str]:
    holds = unsettled().values_list("pool__slug").annotate(Count("pk")).order_by("pool__slug")
    for slug, count in holds:
        yield (
            f"Warning: {slug} has {counted(count, 'hold')} that may have been paid for "
            f"since the backup. Mark those as paid again within {TIME_TO_CATCH_UP.days} days, or "
            "have your backend confirm them. The others then lapse."
        )
