"""Where receipts join the core."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q

from pools.audit import Problems, by_pool
from pools.models import Claim, Event, Pool
from pools.models.pools import TIME_TO_TRANSFER
from pools.receipts import confirming
from pools.receipts.models import Receipt
from pools.subjects import Subject

State = Receipt.State


class Receipts(Subject):
    def complete(self, pool: Pool, changes: dict[str, Any]) -> dict[str, Any]:
        """A time to pay that nobody has chosen follows the kind of price."""
        usual = Pool().hold_seconds
        before, after = (
            TIME_TO_TRANSFER if price else usual
            for price in (pool.price, changes.get("price", pool.price))
        )
        return (
            {"hold_seconds": after} | changes if pool.hold_seconds == before != after else changes
        )

    def before_ledger(self, pool: Pool, events: list[Event]) -> None:
        events += confirming.owe_for_ended(pool, events)

    def audit(self) -> Problems:
        kept = Receipt.objects.filter(state=State.KEPT)
        good = Q(
            claim__state=Claim.State.GRANTED, claim__price=F("price"), claim__holder=F("holder")
        )
        yield from by_pool(
            kept.exclude(price="").exclude(good),
            "receipts are kept without a granted claim of that payer and price",
        )
        granted = Claim.objects.filter(state=Claim.State.GRANTED).exclude(price="")
        paid = Exists(kept.filter(claim=OuterRef("pk"), pool=OuterRef("pool")))
        yield from by_pool(
            granted.filter((Q(is_paid=True) & ~paid) | (Q(is_paid=False) & paid)),
            "claims and their receipts disagree on whether they are paid for",
        )

    def audit_all(self) -> Iterator[str]:
        """A switch takes a receipt to another pool, so the ledger is compared with all of them."""
        kinds = (Event.Kind.RECEIVED, Event.Kind.OWED, Event.Kind.REPAID)
        steps = Event.objects.filter(kind__in=kinds).aggregate(
            **{kind.value: Count("pk", filter=Q(kind=kind)) for kind in kinds}
        )
        rows = Receipt.objects.aggregate(
            received=Count("pk"),
            owed=Count("pk", filter=~Q(state=State.KEPT)),
            repaid=Count("pk", filter=Q(state=State.REPAID)),
        )
        for kind in kinds:
            if rows[kind] != steps[kind]:
                yield f"receipts: {rows[kind]} are {kind}, but the ledger says {steps[kind]}"
