"""Released names that have no use in Dibs itself any more, in terms of what replaced them."""

from datetime import datetime

from pools.admission import refusal_of
from pools.claiming import Claimant
from pools.errors import Refusal
from pools.models import Pool


def refusal_of_newcomer(
    pool: Pool, claimant: Claimant, had_code: bool, now: datetime
) -> Refusal | None:
    return refusal_of(pool, claimant.holder, now, had_code=had_code, member=claimant.member)
