"""Where links join the core."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef

from pools.audit import Problems, by_pool
from pools.links.models import PersonalLink
from pools.links.origins import Origin, origins_of
from pools.links.payloads import refuse_if_a_link
from pools.models import Claim, Pool
from pools.subjects import Subject


class Links(Subject):
    def check_new(self, pool: Pool) -> None:
        refuse_if_a_link(pool.slug)

    def origins(
        self,
        pool: Pool,
        given: Mapping[int, tuple[str, str]],
        earlier: Sequence[Claim],
        now: datetime,
    ) -> Mapping[int, Origin]:
        return origins_of(pool, given, earlier, now)

    def audit(self) -> Problems:
        same = {name: OuterRef(name) for name in ("pool", "holder", "ref")}
        stray = Claim.objects.exclude(ref="").exclude(Exists(PersonalLink.objects.filter(**same)))
        yield from by_pool(stray, "claims have a ref whose link is not their holder's")
        used = PersonalLink.objects.exclude(holder=None).exclude(ref="")
        spent = used.exclude(Exists(Claim.objects.filter(**same)))
        yield from by_pool(spent, "personal links are used up without a claim")
