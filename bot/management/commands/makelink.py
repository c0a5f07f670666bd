from argparse import ArgumentParser
from datetime import datetime
from typing import Any

from django.db import transaction

from bot.identity import deep_link
from bot.registration import own_username
from pools.errors import Refused
from pools.events.flags import time
from pools.kit import commands
from pools.kit.localtime import in_zone
from pools.lifecycle import find_pool
from pools.links.issuing import issue
from pools.links.payloads import tagged


class Command(commands.Command):
    help = "Print a pool's link with a campaign's tag, or issue personal links, one on each line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug", help="a series' name gives the link that leads to its next date")
        add("--source", metavar="TAG", help="the campaign's tag, which claims keep")
        add("--ref", action="append", default=[], help="your own name for a user; can be repeated")
        add("--expires", type=time, metavar="TIME", help="of personal links, on the pool's clock")

    def handle(
        self, *, slug: str, source: str | None, ref: list[str], expires: datetime | None, **_: Any
    ) -> None:
        pool = find_pool(slug)
        if expires and not ref:
            raise Refused("Only a personal link can expire. Name its user with --ref.")
        if pool.personal_only and not ref:
            raise Refused(f"{pool.slug} admits only personal links. Name a user with --ref.")
        if not (username := own_username()):
            raise Refused("Dibs has yet to learn the bot's name. Run `dibs doctor`.")
        terms: dict[str, Any] = {} if source is None else {"source": source}
        if expires:
            terms["expires_at"] = in_zone(expires, pool.zone)
        with transaction.atomic():
            tokens = [issue(pool, each, **terms)[0].token for each in ref]
        for_series = bool(pool.date_slug) and slug.lower() == pool.slug
        for payload in tokens or [tagged(pool, source or "", for_series=for_series)]:
            self.stdout.write(deep_link(username, payload))
