from argparse import ArgumentParser
from typing import Any

from pools.approvals import deciding
from pools.approvals.panels import DECISIONS, OUTCOMES, open_applications
from pools.errors import Refused
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Approve or decline applications by their claims' ids, or with no flags list them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        one = parser.add_mutually_exclusive_group()
        for flag in ("--approve", "--decline", "--allow-again"):
            one.add_argument(flag, action="extend", nargs="+", type=int, default=[], metavar="ID")
        parser.add_argument("--note", default="", help="is sent with an approval or a decline")

    def handle(self, *, slug: str, note: str, **options: Any) -> None:
        pool = find_pool(slug)
        name = next((name for name in (*DECISIONS, "allow_again") if options[name]), None)
        if not name:
            for claim in open_applications(pool):
                self.stdout.write(f"{claim.pk}: {claim.holder}, a party of {claim.party}")
            return
        claims = {pk: pool.claims.filter(pk=pk).first() for pk in options[name]}
        if unknown := [str(pk) for pk, claim in claims.items() if not claim]:
            raise Refused(f"{pool.slug} has no claim {', '.join(unknown)}. Nothing was decided.")
        for claim in filter(None, claims.values()):
            try:
                if name in DECISIONS:
                    claim = DECISIONS[name](claim, commands.ACTOR, note)
                else:
                    claim = deciding.allow_again(claim, commands.ACTOR)
            except Refused as refusal:
                raise Refused(f"Claim {claim.pk}: {refusal}") from None
            self.stdout.write(f"{claim.pk}: {OUTCOMES[claim.state]}.")
