"""Inviting friends. Each who is new to a giveaway, and in it at the seal, adds a chance.

An invitation is written under the friend's lock, and only while they have no ticket. So one that
is written after the seal is of someone who can never enter, and adds nothing.
"""

import re
from collections.abc import Collection, Mapping, Sequence

from django.db.models import Count, Exists, OuterRef, QuerySet

from pools import queries
from pools.draws import lists
from pools.draws.models import Draw, DrawPage, Invitation
from pools.links.payloads import JOINT
from pools.models import Claim, Pool

# An entrant's link is a campaign's link with this tag.
TAG = re.compile(r"by_([1-9][0-9]{0,8})")
# What a friend's claim keeps as its source, so that all invitations count as one campaign.
SOURCE = "invitation"


def payload_of(claim: Claim) -> str:
    return f"{claim.pool.link_name}{JOINT}by_{claim.ticket}"


def note(
    pool: Pool, given: Mapping[int, tuple[str, str]], earlier: Sequence[Claim]
) -> Mapping[int, tuple[str, str]]:
    """Remember who opened whose link. Returns the tags and tokens for them to claim with.

    It is remembered even if they are now refused, because many join the required channel and then
    enter by the post's button. The first link that a person opens is the one that counts.
    """
    tags = {pk: TAG.fullmatch(tag) for pk, (tag, _) in given.items()}
    inviters = {pk: int(found[1]) for pk, found in tags.items() if found}
    known = {claim.holder_id for claim in earlier}
    # A ticket that is yet to be issued could turn out to be the person's own.
    new = {pk: n for pk, n in inviters.items() if pk not in known and n <= pool.tickets_issued}
    if new and not pool.sealed:
        rows = [{"pool_id": pool.pk, "holder_id": pk, "inviter": n} for pk, n in new.items()]
        queries.add_unless_there(Invitation, rows)
    return {**given, **{pk: (SOURCE if pk in new else "", "") for pk in inviters}}


def standing(pool: Pool) -> QuerySet[Invitation]:
    """The invitations of friends who are in the draw. This is only true until the seal."""
    tickets = Claim.objects.filter(holder=OuterRef("holder"), pool=pool, ticket__isnull=False)
    return Invitation.objects.filter(Exists(tickets.filter(state=Claim.State.ENTERED)), pool=pool)


def chances_of(pool: Pool, draw: Draw | None, tickets: Collection[int]) -> dict[int, int]:
    """The chances of those of these tickets that have more than one."""
    if not pool.invites:
        return {}
    if draw and draw.digest:
        extra = lists.pick_out(draw, DrawPage.Of.CHANCES, list(tickets))
        return {ticket: 1 + count for ticket, count in extra if count}
    return _count(pool, standing(pool).filter(inviter__in=tickets))


def seal_chances(draw: Draw, tickets: Sequence[int]) -> dict[int, int]:
    """Store and return the chances of these tickets. Every worker finds the same."""
    pool = draw.pool
    earned = _count(pool, standing(pool)) if pool.invites else {}
    chances = {ticket: earned[ticket] for ticket in tickets if ticket in earned}
    if chances:
        extra = [chances.get(ticket, 1) - 1 for ticket in range(pool.tickets_issued + 1)]
        lists.store(draw, DrawPage.Of.CHANCES, extra)
    return chances


def sealed_chances(draw: Draw) -> dict[int, int]:
    extra = lists.read(draw, DrawPage.Of.CHANCES)
    return {ticket: 1 + count for ticket, count in enumerate(extra) if count}


def _count(pool: Pool, invitations: QuerySet[Invitation]) -> dict[int, int]:
    friends = invitations.values_list("inviter").annotate(Count("pk")).order_by()
    return {ticket: 1 + min(count, pool.invites) for ticket, count in friends}
