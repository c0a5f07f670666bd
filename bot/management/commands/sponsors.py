from argparse import ArgumentParser
from typing import Any

from bot.sponsors.figures import sponsor_named, sponsors_of, taking_part
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Show which chat brought a pool its people, and make or revoke a sponsor's link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--link", metavar="CHAT", help="make a secret link to that chat's totals"
        )
        parser.add_argument(
            "--revoke", metavar="CHAT", help="end its link; give both for a new one"
        )

    def handle(self, *, slug: str, link: str | None, revoke: str | None, **options: Any) -> None:
        pool = find_pool(slug)
        if revoke:
            sponsor_named(pool, revoke).links.delete()
        if link:
            sponsor_named(pool, link).make_link(commands.ACTOR)
        self.stdout.write(f"Taking part: {taking_part(pool).count():,}.")
        for sponsor in sponsors_of(pool):
            line = f"{sponsor.name}: {sponsor.brought.count():,} came by its post"
            if sponsor.is_required:
                line += f", {sponsor.refused.count():,} were asked to join"
                line += f", {sponsor.joined.count():,} joined"
            self.stdout.write(f"{line}. {sponsor.address}".rstrip())
