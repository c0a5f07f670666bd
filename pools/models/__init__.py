from pools.models.actions import Batch, LongAction
from pools.models.api import ApiKey, StoredAnswer
from pools.models.claims import Claim, Holder
from pools.models.ledger import Event, Reason
from pools.models.lineups import Lineup
from pools.models.outages import Uptime
from pools.models.payments import Payment
from pools.models.pools import Code, Pool

__all__ = [
    "ApiKey",
    "Batch",
    "Claim",
    "Code",
    "Event",
    "Holder",
    "Lineup",
    "LongAction",
    "Payment",
    "Pool",
    "Reason",
    "StoredAnswer",
    "Uptime",
]
