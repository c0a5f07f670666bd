"""Where events join the core."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F, Q

from pools import scope
from pools.audit import Problems
from pools.books import Books
from pools.events import series, times
from pools.events import waitlists as waitlists
from pools.gates import following
from pools.models import Claim, Pool
from pools.subjects import Subject

# A change to any of these is a new revision, which everybody with a claim is told of.
TIME_AND_PLACE = {"starts_at", "ends_at", "all_day", "place"}


class Events(Subject):
    def check_new(self, pool: Pool) -> None:
        if first := Pool.objects.filter(date_slug=pool.slug).exclude(date_slug="").first():
            raise ValidationError({"slug": f"That is the link of the first date of {first.slug}."})
        if pool.all_day:
            vars(pool).update(times.complete(pool, {}))

    def complete(self, pool: Pool, changes: dict[str, Any]) -> dict[str, Any]:
        return times.complete(pool, changes)

    def after_change(self, books: Books, changed: Collection[str], before: Pool) -> None:
        pool = books.pool
        if "starts_at" in changed and before.starts_at:
            pool.moves = [*pool.moves, [books.now.isoformat(), before.starts_at.isoformat()]]
        if TIME_AND_PLACE.intersection(changed):
            pool.revision, pool.revised_at = pool.revision + 1, books.now
            pool.save(update_fields=["revision", "revised_at", "moves"])
        if (end := pool.kind.waitlist_end) and end != before.kind.waitlist_end:
            pool.claims.filter(state=Claim.State.OFFERED, expires_at__gt=end).update(expires_at=end)
            # The waitlist may have ended, and now goes on.
            books.slots_came_free = True

    def audit(self) -> Problems:
        offers = Claim.objects.filter(state=Claim.State.OFFERED, pool__starts_at__isnull=False)
        events = Pool.objects.filter(pk__in=offers.values("pool"))
        ends = {pool.pk: pool.kind.waitlist_end for pool in events}
        deadlines = offers.values_list("pool", "expires_at")
        late = Counter(pk for pk, at in deadlines if at and (end := ends[pk]) and at > end)
        for pk, count in late.items():
            yield pk, f"{count} offers outlast the event's waitlist"
        its_name = Q(series__slug=F("date_slug")) | Q(series__slug=F("slug"), date_slug="")
        for pk in Pool.objects.filter(its_name).values_list("pk", flat=True):
            yield pk, "the first date of a series has no link of its own"


scope.on_later.append(series.use_for_later_dates)
following.before_readdress.append(series.readdress_chat)
