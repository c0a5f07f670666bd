"""The flags of `createpool` that make a giveaway."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from django.core.management import CommandError

ONLY_FOR_DRAWS = ("exclude_winners_days", "collect_seconds", "show_winners")
NOT_FOR_DRAWS = ("waitlist", "offer_seconds", "price_stars", "hold_seconds", "buyer_may_cancel")


def add_draw_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("giveaways").add_argument
    add("--draw", action="store_true", dest="is_draw", help="take entries, and draw at --closes")
    add("--exclude-winners-days", type=int, metavar="N", help="pass over winners of the last days")
    add("--collect-seconds", type=int, metavar="N", help="time until a prize goes to a reserve")
    add("--show-winners", action="store_true", help="publish the winners' names")


def check_draw_options(options: Mapping[str, Any]) -> None:
    if options["is_draw"] and not options["closes_at"]:
        raise CommandError("--draw needs --closes, the time of the draw.")
    for name in NOT_FOR_DRAWS if options["is_draw"] else ONLY_FOR_DRAWS:
        if options[name]:
            fit = "does not go with" if options["is_draw"] else "needs"
            raise CommandError(f"--{name.replace('_', '-')} {fit} --draw.")
