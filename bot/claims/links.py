"""Following a link to its pool, and carrying what it held on to a button."""

from collections.abc import Iterable

from bot import buttondata
from bot.claims.extensions import EXTENSIONS
from bot.requests import Request
from pools.links.payloads import JOINT, destinations
from pools.models import Pool
from pools.models.pools import MAX_PARTY


def pools_by_slug(requests: Iterable[Request]) -> dict[str, Pool]:
    """By `Request.slug`, which may be any link's payload. Each request learns what it carried."""
    named = [request for request in requests if request.slug]
    found = destinations({request.slug for request in named})
    for request in named:
        if destination := found.get(request.slug):
            # A request that was redirected for the gate comes here again, and keeps its tag.
            request.source, request.token = destination.source or request.source, destination.token
    pools = {payload: destination.pool for payload, destination in found.items()}
    for each in EXTENSIONS:
        each.redirect(named, pools)
    for request in named:
        request.pool = pools.get(request.slug)
    return pools


def claim_data(pool: Pool, party: int | None = None, request: Request | None = None) -> str:
    """For a button that claims by the link of `request`. A tag that does not fit is left out."""
    size = party if party and party <= MAX_PARTY else None
    if request and request.token:
        return buttondata.claim(request.token, size)
    if request and request.source:
        tagged = buttondata.claim(f"{pool.slug}{JOINT}{request.source}", size)
        if len(tagged) <= buttondata.MAX_LENGTH:
            return tagged
    return buttondata.claim(pool.slug, size)
