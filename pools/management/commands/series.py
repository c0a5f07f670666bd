from argparse import ArgumentParser
from datetime import date
from typing import Any

from pools.actions import running
from pools.events import changing, series
from pools.events import flags as eventflags
from pools.kit import commands
from pools.kit.commands import ACTOR
from pools.lifecycle import find_pool
from pools.management.progress import wait_for


def day(text: str) -> date:
    """Its name is what argparse calls a value that it cannot read."""
    return date.fromisoformat(text)


class Command(commands.Command):
    help = "List the dates to come of an event that repeats, or change them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="any of its dates")
        add = parser.add_mutually_exclusive_group().add_argument
        add("--repeat", metavar="RRULE", help="start a series, or give it a new rule")
        add("--stop", action="store_const", const="", dest="repeat", help="make no more dates")
        add("--skip", type=day, metavar="DAY", help="a date that is already made is called off")
        add("--unskip", type=day, metavar="DAY")
        add("--use-for-later", action="store_true", help="make all later dates like this one")
        add("--posts", choices=["on", "off"], help="post each date where the last one was")
        eventflags.add_confirming_option(parser)

    def handle(self, *, slug: str, **options: Any) -> None:
        pool = find_pool(slug)
        if options["repeat"] is not None:
            pool = series.repeat(pool, options["repeat"], ACTOR)
        elif options["skip"]:
            for action in series.skip(pool, options["skip"], ACTOR):
                self.stdout.write(running.report(wait_for(action)))
        elif options["unskip"]:
            series.unskip(pool, options["unskip"], ACTOR)
        elif options["posts"]:
            series.set_posted(pool, options["posts"] == "on", ACTOR)
        elif options["use_for_later"]:
            try:
                changing.use_for_later_dates(pool, ACTOR, confirmed=options["tell_holders"])
            except changing.Unconfirmed as preview:
                raise eventflags.how_to_confirm(preview) from None
        self.stdout.write(eventflags.dates_of(pool))
