"""Where links join the core."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef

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

    def audit(self, pool: Pool) -> Iterator[str]:
        own = pool.links.filter(ref=OuterRef("ref"), holder=OuterRef("holder"))
        if stray := pool.claims.exclude(ref="").exclude(Exists(own)).count():
            yield f"{stray} claims have a ref whose link is not their holder's"
        made = Claim.objects.filter(pool=pool, holder=OuterRef("holder"), ref=OuterRef("ref"))
        if spent := pool.links.exclude(holder=None).exclude(ref="").exclude(Exists(made)).count():
            yield f"{spent} personal links are used up without a claim"
