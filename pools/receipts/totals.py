"""Sums of money that is paid outside Telegram. Currencies are never added to each other."""

from collections import defaultdict
from decimal import Decimal
from typing import Any

from django.db.models import Count, QuerySet


def total_of(rows: QuerySet[Any]) -> str:
    """Adds up the `price` of claims or receipts, as in `75.00 EUR + 10 USD`. Empty for none."""
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for price, count in (
        rows.exclude(price="").values_list("price").annotate(Count("pk")).order_by()
    ):
        amount, currency = price.split()
        sums[currency] += Decimal(amount) * count
    return " + ".join(f"{sums[currency]:,} {currency}" for currency in sorted(sums))
