from argparse import ArgumentParser, BooleanOptionalAction
from datetime import date
from functools import partial
from typing import Any

from django.core.management import CommandError

from pools.actions import running
from pools.events import changing, series, timeslots
from pools.events.flags import add_preview_options, dates_of, with_preview
from pools.kit import commands, durations
from pools.kit.commands import ACTOR
from pools.lifecycle import find_pool
from pools.management.progress import wait_for


def day(text: str) -> date:
    """When argparse cannot read a value, its message names this function."""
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
        add(
            "--use-for-later", action="store_true", help="make later dates like it, but for its day"
        )
        add(
            "--posts", choices=["on", "off"], help="post each date where the series was last posted"
        )
        add("--time-slots", metavar="LINEUP", help="offer its dates in this lineup, new or not")
        terms = parser.add_argument_group("time slots").add_argument
        terms("--limit", type=int, metavar="N", help="bookings for each person (default 1)")
        terms("--weekly", action=BooleanOptionalAction, help="the limit is for each week")
        terms("--days-ahead", **durations.flag("day"), help=f"default {timeslots.DAYS_AHEAD} days")
        parser.add_argument(
            "--only",
            action="append",
            metavar="PART",
            help="with --use-for-later: post, words, doorkeepers, or a setting such as starts_at",
        )
        add_preview_options(parser)

    def handle(self, *, slug: str, repeat: str | None, **options: Any) -> None:
        pool = find_pool(slug)
        if options["only"] and not options["use_for_later"]:
            raise CommandError("--only needs --use-for-later.")
        terms = {n: options[n] for n in ("limit", "weekly", "days_ahead") if options[n] is not None}
        if terms and not options["time_slots"]:
            raise CommandError("--limit, --weekly and --days-ahead need --time-slots.")
        if options["use_for_later"] or repeat is not None:
            act: Any = partial(series.use_for_later_dates, pool, ACTOR, options["only"])
            if repeat is not None:
                act = partial(series.repeat, pool, repeat, ACTOR)
            lines = with_preview(
                options, lambda ask: changing.previewed(pool, act, later=True, ask=ask)
            )
            self.stdout.write("\n".join(lines) or dates_of(pool))
            return
        if options["preview"]:
            raise CommandError("--preview needs --repeat, --stop or --use-for-later.")
        if options["skip"]:
            for action in series.skip(pool, options["skip"], ACTOR):
                self.stdout.write(running.report(wait_for(action)))
        elif options["unskip"]:
            series.unskip(pool, options["unskip"], ACTOR)
        elif options["time_slots"]:
            lineup = timeslots.offer(pool, options["time_slots"], ACTOR, **terms)
            self.stdout.write(timeslots.report(lineup))
        elif options["posts"]:
            series.set_posted(pool, options["posts"] == "on", ACTOR)
        self.stdout.write(dates_of(pool))
