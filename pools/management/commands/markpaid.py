from argparse import ArgumentParser
from typing import Any

from pools.errors import Refused
from pools.kit import commands
from pools.models import Claim
from pools.receipts.confirming import claim_with
from pools.receipts.panels import mark_paid


class Command(commands.Command):
    help = "Note that a claim has been paid for outside Telegram. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("claim", help="its reference, such as RF4712, or its id")
        parser.add_argument(
            "--reference", default="", help="your own name for the payment; each counts once"
        )

    def handle(self, *, claim: str, reference: str, **options: Any) -> None:
        found = Claim.objects.filter(pk=int(claim)).first() if claim.isdecimal() else None
        if not (found := found or claim_with(claim)):
            raise Refused(f"No claim has the reference or the id {claim}. Check it for a typo.")
        self.stdout.write(mark_paid(found, commands.ACTOR, reference))
