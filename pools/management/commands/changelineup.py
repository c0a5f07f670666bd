from argparse import ArgumentParser
from typing import Any

from pools.errors import Refused
from pools.kit import commands
from pools.lifecycle import find_pool
from pools.lineups import changing, flags


class Command(commands.Command):
    help = "Change a lineup's options or rules, or with no flags show them. Nobody loses a slot."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        for flag in ("--add", "--remove"):
            parser.add_argument(flag, action="extend", nargs="+", default=[], metavar="POOL")
        flags.add_settings(parser)

    def handle(self, *, slug: str, add: list[str], remove: list[str], **options: Any) -> None:
        lineup, changes = changing.find_lineup(slug), flags.given_settings(options)
        joining, leaving = list(map(find_pool, add)), list(map(find_pool, remove))
        if strangers := [pool.slug for pool in leaving if pool.lineup_id != lineup.pk]:
            raise Refused(f"{strangers[0]} is no option of {lineup.slug}.")
        if joining or leaving or changes:
            lineup = changing.change_lineup(lineup, commands.ACTOR, joining, leaving, **changes)
        self.stdout.write(flags.report(lineup))
