from argparse import ArgumentParser
from typing import Any

from pools.kit import commands
from pools.lifecycle import find_pool
from pools.management.holders import HOLDER_HELP, read_key
from pools.operating import grant, how_told


class Command(commands.Command):
    help = "Give someone a slot for free, whatever the pool's times, pause or required chat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("holder", help=HOLDER_HELP)
        parser.add_argument("--party", type=int, metavar="N", help="how many seats (default 1)")

    def handle(self, *, slug: str, holder: str, party: int | None, **options: Any) -> None:
        pool = find_pool(slug)
        claim = grant(pool, read_key(holder), commands.ACTOR, party)
        slots = f"{claim.party} seats" if claim.party > 1 else "a slot"
        self.stdout.write(f"{claim.holder} has {slots} in {pool.slug}: claim {claim.pk}.")
        if note := how_told(claim):
            self.stdout.write(note)
