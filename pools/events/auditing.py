"""The invariants of an event."""

from collections.abc import Iterator

from pools.models import Claim, Pool


def problems(pool: Pool) -> Iterator[str]:
    if not (end := pool.line_ends_at):
        return
    if late := pool.claims.filter(state=Claim.State.OFFERED, expires_at__gt=end).count():
        yield f"{late} offers outlast the event's waitlist"
