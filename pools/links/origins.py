"""What a new claim keeps of the link that it came by, and whether that link admits its holder."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from pools.errors import Refusal
from pools.links.models import PersonalLink
from pools.models import Claim, Pool


@dataclass(frozen=True, slots=True)
class Origin:
    source: str = ""
    link: PersonalLink | None = None
    # Whether they gave a personal link's token. If so, that link alone decides.
    is_personal: bool = False

    def refusal(self, pool: Pool, holder_id: int, now: datetime) -> Refusal | None:
        if not (self.is_personal or pool.personal_only):
            return None
        if not self.link:
            return Refusal.LINK_EXPIRED if self.is_personal else Refusal.NEEDS_LINK
        if self.link.holder_id not in (None, holder_id):
            return Refusal.LINK_USED
        return Refusal.LINK_EXPIRED if self.link.has_expired(now) else None

    def stamp(self, claim: Claim, now: datetime) -> None:
        """Call it under the pool's lock, with an origin that was read under that lock."""
        before = claim.source, claim.ref
        link = self.link
        if link and not claim.ref and not link.has_expired(now):
            claim.source, claim.ref = link.source or self.source, link.ref
            if not link.holder_id:
                link.holder_id = claim.holder_id
                link.save(update_fields=["holder"])
        claim.source = claim.source or self.source
        # Only a ticket that returns to its giveaway has a row already.
        if claim.pk and (claim.source, claim.ref) != before:
            claim.save(update_fields=["source", "ref"])


def origins_of(
    pool: Pool, given: Mapping[int, tuple[str, str]], earlier: Sequence[Claim], now: datetime
) -> dict[int, Origin]:
    """By holder id, from the (tag, token) that each gave and their earlier claims in this pool.

    Someone who claims again by a plain button still has the tag and the link that they came by.
    People who gave the same token share one object, so each sees what those before them did.
    """
    sources = {c.holder_id: c.source for c in sorted(earlier, key=lambda c: c.pk) if c.source}
    owners = {claim.holder_id for claim in earlier if claim.ref or pool.personal_only}
    tokens = {token for _, token in given.values() if token}
    by_token = {link.token: link for link in _links(pool, "token", tokens)}
    theirs = _links(pool, "holder", owners)
    theirs.sort(key=lambda link: (not link.has_expired(now), link.pk))
    by_owner = {link.holder_id: link for link in theirs}
    return {
        holder_id: Origin(
            source or sources.get(holder_id, ""),
            by_token.get(token) if token else by_owner.get(holder_id),
            is_personal=bool(token),
        )
        for holder_id, (source, token) in given.items()
    }


def _links(pool: Pool, column: str, values: Collection[object]) -> list[PersonalLink]:
    """The pool is checked in Python, or the database might scan all of the pool's links."""
    if not values:
        return []  # Django would send nothing either, but only after building the query.
    found = PersonalLink.objects.filter(**{f"{column}__in": values})
    return [link for link in found if link.pool_id == pool.pk]
