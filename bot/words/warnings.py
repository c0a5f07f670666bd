"""The operator's own words."""

from collections.abc import Iterator

from bot.models import Wording
from bot.words import rewording
from pools.concerns import Concern, Rank, Survey, finder


@finder(Rank.SOME_POOLS)
def _wordings(survey: Survey) -> Iterator[Concern]:
    for row, cause in rewording.broken():
        yield Concern(
            f"text_broken:{row.pk}",
            f"Your text {row} is broken",
            f"{cause} Where it cannot be sent, the built-in text is. Write it again, or reset it.",
            Wording,
            {"language": row.language, "pool": str(row.pool_id or "")},
        )
