from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from pools.draws import quicknet, verifying
from pools.draws.models import Draw
from pools.kit import commands

# About twenty million tickets.
MAX_BYTES = 200 * 2**20
WINNERS_SHOWN = 100


class Command(commands.Command):
    help = "Check the proof of a draw, with no database and no network."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="from exportdraw or /draws/SLUG/proof.json")
        parser.add_argument(
            "--key", default=quicknet.PUBLIC_KEY, help="a test beacon's public key, in hex"
        )

    def handle(self, *, file: Path, key: str, **options: Any) -> None:
        try:
            key = quicknet.plain_key(key)
        except ValueError as error:
            raise CommandError(f"--key: {error}.") from None
        try:
            with file.open("rb") as source:
                content = source.read(MAX_BYTES + 1)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        if len(content) > MAX_BYTES:
            raise CommandError(f"{file} is larger than {MAX_BYTES // 2**20} MiB.")
        try:
            proof = verifying.read(content)
            verifying.check(proof, key)
        except verifying.Unsound as error:
            raise CommandError(f"{file} does not verify. {error}") from None
        self.stdout.write("\n".join(_report(proof, key)))


def _report(proof: verifying.Proof, key: str) -> Iterator[str]:
    yield f"The draw of {proof.pool} verifies."
    if key != quicknet.PUBLIC_KEY:
        yield "It was made under another key than drand quicknet's, so it proves no fairness."
    yield f"Tickets: {len(proof.tickets):,}. Prizes: {proof.prizes:,}."
    if proof.removed:
        yield f"Entries that the organiser removed before the seal: {proof.removed:,}."
    shown = ", ".join(map(str, proof.winners[:WINNERS_SHOWN])) or "none"
    more = len(proof.winners) - WINNERS_SHOWN
    yield f"Winning tickets: {shown}{f' and {more:,} more' if more > 0 else ''}."
    for reason, count in Counter(each.reason for each in proof.passed_over).items():
        yield f"Passed over on the organiser's word, as {reason[:40]!r}: {count:,}."
    if proof.stage == Draw.Stage.AWARDING:
        yield "Prizes were still being given out, so more tickets may be passed over."
    if proof.called_off_at:
        yield "The giveaway was called off."
    if proof.restored_at:
        yield "The giveaway was restored from a backup. Look for an earlier digest or result."
    due = f"{quicknet.time_of(proof.round):%Y-%m-%d %H:%M:%S} UTC"
    yield f"Check that round {proof.round} and this digest were published before {due}:"
    yield proof.digest
