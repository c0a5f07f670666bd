"""What `createlineup` and `changelineup` share."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from typing import Any

from pools.lineups.changing import find_needed
from pools.lineups.figures import about_those_over_the_limit, fill_of
from pools.models import Lineup

NONE = "none"


def add_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--title")
    add("--description")
    add("--limit", type=int, help="in how many options a person can have a slot (default 1)")
    add("--weekly", action=BooleanOptionalAction, help="the limit is for each week")
    add("--capacity", type=_seats, metavar="N", help=f"the seats that all options share, or {NONE}")
    add(
        "--requires",
        metavar="SLUG",
        help=f"a pool or lineup in which people need a slot, or {NONE}",
    )
    add("--listed", action=BooleanOptionalAction, help="shown by /pools (default yes)")


def given_settings(options: dict[str, Any]) -> dict[str, Any]:
    names = ("title", "description", "limit", "weekly", "capacity", "listed")
    given = {name: options[name] for name in names if options[name] is not None}
    if given.get("capacity") == NONE:
        given["capacity"] = None
    if requires := options["requires"]:
        given["needs"] = None if requires == NONE else find_needed(requires)
    return given


def report(lineup: Lineup) -> str:
    week = " a week" if lineup.weekly else ""
    needs = f" People need a slot in {lineup.needs.slug}." if lineup.needs else ""
    head = f"{lineup.slug}: {fill_of(lineup)}. The limit is {lineup.limit} a person{week}.{needs}"
    options = lineup.options.order_by("pk")
    lines = (f"  {pool.slug}: {pool.taken:,} of {pool.capacity:,} taken" for pool in options)
    return "\n".join([head, *lines, *about_those_over_the_limit(lineup)])


def _seats(text: str) -> int | str:
    if text != NONE and not text.isdecimal():
        raise ArgumentTypeError(f"give a number of seats, or {NONE}")
    return text if text == NONE else int(text)
