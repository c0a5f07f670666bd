from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from pools.events import changing, revising
from pools.events import flags as eventflags
from pools.fields import TIMES
from pools.kit import commands
from pools.lifecycle import find_pool
from pools.management.flags import add_settings, given_settings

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
    help = "Change an event. If people would be told, it only shows that, unless --tell-holders."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--capacity", type=int, metavar="N")
        add_settings(parser, ("title", "place", "remind_seconds", *TIMES))
        add("--clear", action="append", default=[], choices=EMPTY, help="empty this setting")
        add("--later", action="store_true", help="also all later dates of its series")
        eventflags.add_confirming_option(parser)

    def handle(self, *, slug: str, later: bool, tell_holders: bool, **options: Any) -> None:
        pool = find_pool(slug)
        changes = given_settings(options)
        for flag in options["clear"]:
            if EMPTY[flag].keys() & changes.keys():
                raise CommandError(f"Give --{flag} or --clear {flag}, once.")
            changes |= EMPTY[flag]
        if not changes:
            raise CommandError("Say what to change, such as --starts or --place.")
        changes = revising.with_length_kept(pool, eventflags.zoned(changes, pool.zone))
        try:
            changing.change(pool, commands.ACTOR, changes, later=later, confirmed=tell_holders)
        except changing.Unconfirmed as preview:
            raise eventflags.how_to_confirm(preview) from None
        done = f"Changed {pool.slug}{' and all later dates' if later else ''}."
        self.stdout.write("\n".join([done, *revising.differences(pool, changes)]))
