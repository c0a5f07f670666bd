from django.db import transaction

from pools import claiming
from pools.models import Claim
from tests.pools.rig import fresh, holder


@transaction.atomic
def ask_for(pool, number, party):
    """As the bot asks: a live claim gets that size."""
    claimant = claiming.Claimant(holder(number), party=party, resizes=True)
    return claiming.claim_slots(fresh(pool), [claimant], "holder")[0]


def seats(pool):
    """The state and size of each live claim, by holder."""
    live = pool.claims.filter(state__in=Claim.LIVE).select_related("holder")
    return {claim.holder.telegram_id: (claim.state, claim.party) for claim in live}
