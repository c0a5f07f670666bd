from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from pools.events import changing, times
from pools.events.flags import add_preview_options, with_preview
from pools.fields import TIMES
from pools.kit import commands
from pools.lifecycle import find_pool
from pools.management.flags import add_settings, given_settings
from pools.scope import add_later_option

# What --clear can empty: by flag, the field and its empty value.
EMPTY: dict[str, dict[str, Any]] = {
    "opens": {"opens_at": None},
    "closes": {"closes_at": None},
    "ends": {"ends_at": None},
    "place": {"place": ""},
    "remind": {"remind_seconds": []},
    "cancel-until": {"cancel_until": None},
}


class Command(commands.Command):
    help = (
        "Change an event. A new start takes the other times along, unless they are given too. If "
        "people would be told, it only shows that, unless --tell-holders."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--capacity", type=int, metavar="N")
        add_settings(parser, ("title", "place", "remind_seconds", "daily_entry", *TIMES))
        add("--clear", action="append", default=[], choices=EMPTY, help="empty this setting")
        add_later_option(parser)
        add_preview_options(parser)

    def handle(self, *, slug: str, later: bool, **options: Any) -> None:
        pool, changes = find_pool(slug), given_settings(options)
        for flag in options["clear"]:
            if EMPTY[flag].keys() & changes.keys():
                raise CommandError(f"Give --{flag} or --clear {flag}, once.")
            changes |= EMPTY[flag]
        if not changes:
            raise CommandError("Say what to change, such as --starts or --place.")
        changes = times.read_times(changes, pool)
        lines = with_preview(
            options,
            lambda ask: changing.revise(pool, commands.ACTOR, changes, later=later, ask=ask),
        )
        if not options["preview"]:
            alone = " alone. Add --later for all later dates" if pool.series_id else ""
            lines.insert(0, f"Changed {pool.slug}{' and all later dates' if later else alone}.")
        self.stdout.write("\n".join(lines))
