from argparse import ArgumentParser
from typing import Any

from pools.door import attendance, checkins
from pools.door.checkins import Verdict
from pools.door.days import days_of
from pools.door.doors import is_for
from pools.door.passes import claim_with
from pools.errors import Refused
from pools.kit import commands
from pools.lineups.changing import find_needed


class Command(commands.Command):
    help = "Let in the holder of a pass, with their party. A pass works once, or once a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="a pool or a lineup")
        parser.add_argument("typed", metavar="pass")
        parser.add_argument("--undo", action="store_true", help="take the check-in back")

    def handle(self, *, slug: str, typed: str, undo: bool, **options: Any) -> None:
        door = find_needed(slug)
        if undo:
            claim = claim_with(typed)
            if not claim or not is_for(door, claim):
                raise Refused(f"This is not a pass for {door.slug}.")
            was_in = checkins.undo(claim, commands.ACTOR)
            done = (
                "The check-in is undone."
                if was_in
                else f"They were not checked in{' today' if days_of(claim.pool) else ''}."
            )
        else:
            arrival = checkins.present_pass(door, typed, commands.ACTOR)
            if arrival.verdict is not Verdict.ADMITTED or not arrival.claim:
                raise Refused(arrival.explanation)
            done = f"Let in {arrival.claim.holder}, a party of {arrival.claim.party}."
            if arrival.claim.price and not arrival.claim.is_paid:
                done += f" Still due: {arrival.claim.price}."
            if arrival.claim.pool != door:
                done += f" Their option is {arrival.claim.pool}."
        count = attendance.count_at_the_door(door)
        when = f"on {count.day}" if count.day else "so far"
        self.stdout.write(f"{done} In {when}: {count.checked_in:,} of {count.expected:,}.")
