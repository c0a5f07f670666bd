from argparse import ArgumentParser
from typing import Any

from pools.kit import commands
from pools.lifecycle import find_pool
from pools.lineups import changing, flags


class Command(commands.Command):
    help = "Gather pools as the options of a lineup, with a limit for each person."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--pool",
            action="extend",
            nargs="+",
            required=True,
            metavar="SLUG",
            help="a drop or an event that is to be an option; repeat it for the others",
        )
        flags.add_settings(parser)

    def handle(self, *, slug: str, pool: list[str], **options: Any) -> None:
        pools, settings = list(map(find_pool, pool)), flags.given_settings(options)
        lineup = changing.create_lineup(slug, commands.ACTOR, pools, **settings)
        self.stdout.write(f"Created {flags.report(lineup)}")
