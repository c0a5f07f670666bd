from argparse import ArgumentParser
from typing import Any

from pools.door import attendance, checkins
from pools.door.checkins import Verdict
from pools.door.days import days_of
from pools.door.passes import claim_with
from pools.errors import Refused
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Let in the holder of a pass, with their party. A pass works once, or once a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("typed", metavar="pass")
        parser.add_argument("--undo", action="store_true", help="take the check-in back")

    def handle(self, *, slug: str, typed: str, undo: bool, **options: Any) -> None:
        pool = find_pool(slug)
        if undo:
            claim = claim_with(typed)
            if not claim or claim.pool_id != pool.pk:
                raise Refused(f"This is not a pass for {pool.slug}.")
            was_in = checkins.undo(claim, commands.ACTOR)
            done = (
                "The check-in is undone."
                if was_in
                else f"They were not checked in{' today' if days_of(pool) else ''}."
            )
        else:
            arrival = checkins.present_pass(pool, typed, commands.ACTOR)
            if arrival.verdict is not Verdict.ADMITTED or not arrival.claim:
                raise Refused(arrival.explanation)
            done = f"Let in {arrival.claim.holder}, a party of {arrival.claim.party}."
        count = attendance.count_at_the_door(pool)
        when = f"on {count.day}" if count.day else "so far"
        self.stdout.write(f"{done} In {when}: {count.checked_in:,} of {count.expected:,}.")
