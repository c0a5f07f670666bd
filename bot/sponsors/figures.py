"""The totals of each chat in which a pool is posted, or which it requires."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import TruncDate
from django.urls import reverse

from bot.gates.invitations import invitations
from bot.posts.models import Post
from bot.posts.status import of_pools
from bot.sponsors.models import SponsorLink, Turnaway, Visit
from pools.chats import plain_chat
from pools.errors import Refused
from pools.models import Claim, Pool

# The chart shows the latest days, and no more than fit across a phone.
MAX_DAYS = 31


@dataclass(frozen=True)
class Sponsor:
    pool: Pool
    chat_id: int
    name: str
    is_required: bool

    @property
    def brought(self) -> QuerySet[Visit]:
        """The people who pressed a post there, then claimed, and have not dropped out."""
        claims = taking_part(self.pool).filter(
            holder=OuterRef("holder"), claimed_at__gte=OuterRef("at")
        )
        return Visit.objects.filter(Exists(claims), pool=self.pool, chat_id=self.chat_id)

    @property
    def refused(self) -> QuerySet[Turnaway]:
        return Turnaway.objects.filter(pool=self.pool, chat_id=self.chat_id)

    @property
    def joined(self) -> QuerySet[Turnaway]:
        return self.refused.exclude(joined_at=None)

    @property
    def links(self) -> QuerySet[SponsorLink]:
        return SponsorLink.objects.filter(pool=self.pool, chat_id=self.chat_id)

    @property
    def address(self) -> str:
        """Of its page. It is empty if there is no link, and only a path without a PUBLIC_URL."""
        link = self.links.first()
        return settings.PUBLIC_URL + reverse("sponsor", args=[link.token]) if link else ""

    def make_link(self, actor: str) -> None:
        self.links.get_or_create(
            pool=self.pool, chat_id=self.chat_id, defaults={"created_by": actor}
        )

    def by_day(self) -> list[tuple[date, int, int]]:
        """How many it brought and how many joined it, on each day of the pool's own zone."""
        brought, joined = (
            Counter(
                dict(rows.values_list(TruncDate(at, tzinfo=self.pool.zone)).annotate(Count("pk")))
            )
            for rows, at in ((self.brought, "at"), (self.joined, "joined_at"))
        )
        if not (active := [*brought, *joined]):
            return []
        count = min((max(active) - min(active)).days + 1, MAX_DAYS)
        days = [max(active) - timedelta(days=back) for back in reversed(range(count))]
        return [(day, brought[day], joined[day]) for day in days]


def taking_part(pool: Pool) -> QuerySet[Claim]:
    """An entrant who did not win still took part."""
    return pool.claims.filter(state__in=[*Claim.LIVE, Claim.State.LOST])


def sponsors_of(pool: Pool) -> list[Sponsor]:
    """A chat with a link stays in the list, so that the link can always be revoked."""
    required = {
        int(each.chat): f"{each.title} (@{each.username})" if each.username else each.title
        for each in invitations(pool)
        if not each.chat.startswith("@")
    }
    posts = Post.objects.filter(of_pools(Pool.objects.filter(pk=pool.pk))).order_by("pk")
    posted = dict(posts.values_list("chat_id", "chat_name"))
    linked = SponsorLink.objects.filter(pool=pool).values_list("chat_id", flat=True)
    return [
        Sponsor(pool, chat, required.get(chat) or posted.get(chat) or str(chat), chat in required)
        for chat in dict.fromkeys([*required, *posted, *linked])
    ]


def sponsor_named(pool: Pool, chat: str) -> Sponsor:
    """By its id, @username or link."""
    wanted = plain_chat(chat).lower()
    for sponsor in sponsors_of(pool):
        if wanted == str(sponsor.chat_id) or sponsor.name.lower().endswith(f" ({wanted})"):
            return sponsor
    raise Refused(f"{pool.slug} neither requires {chat} nor is posted there.")
