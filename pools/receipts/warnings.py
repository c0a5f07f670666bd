from collections.abc import Iterator

from pools.concerns import Concern, Rank, Survey, finder
from pools.receipts.models import Receipt
from pools.receipts.totals import total_of


@finder(Rank.MONEY)
def money_owed(survey: Survey) -> Iterator[Concern]:
    if total := total_of(Receipt.objects.filter(state=Receipt.State.OWED)):
        yield Concern(
            "money_owed",
            f"You owe {total} to people who paid outside Telegram",
            "Dibs cannot return this money. Repay them yourself, and then press Mark repaid.",
            Receipt,
            {"state__exact": Receipt.State.OWED},
        )
