from pools.models.actions import Batch, LongAction
from pools.models.answers import Answer
from pools.models.api import ApiKey, StoredAnswer
from pools.models.claims import Claim, Holder
from pools.models.designs import Photo, PostDesign
from pools.models.door import Doorkeeper
from pools.models.draws import Draw, DrawPage, Pick
from pools.models.feed import FeedHead, FeedRun
from pools.models.ledger import Event
from pools.models.links import PersonalLink
from pools.models.payments import Payment
from pools.models.pools import Code, Pool
from pools.models.series import Series
from pools.models.webhooks import Delivery, DeliveryAttempt, Endpoint

__all__ = [
    "Answer",
    "ApiKey",
    "Batch",
    "Claim",
    "Code",
    "Delivery",
    "DeliveryAttempt",
    "Doorkeeper",
    "Draw",
    "DrawPage",
    "Endpoint",
    "Event",
    "FeedHead",
    "FeedRun",
    "Holder",
    "LongAction",
    "Payment",
    "PersonalLink",
    "Photo",
    "Pick",
    "Pool",
    "PostDesign",
    "Series",
    "StoredAnswer",
]
