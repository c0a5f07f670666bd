from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from pools.draws import quicknet, verifying
from pools.draws.models import Draw, Intervention
from pools.kit import commands

# About twenty million tickets.
MAX_BYTES = 200 * 2**20
LISTED = 100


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
    label = "Tickets that would have won" if proof.called_off_at else "Winning tickets"
    yield f"{label}: {_listed(proof.winners)}."
    for prize in proof.named_prizes:
        tickets = [award.ticket for award in proof.awards if award.prize == prize.name]
        yield f"{prize.count:,} of {prize.name[:80]!r}: {_listed(tickets)}."
    if proof.chances:
        yield (
            f"Tickets with extra chances for inviting friends: {len(proof.chances):,}. The proof "
            "cannot show that the friends are real."
        )
    if proof.owed:
        yield f"Tickets that are next, but for which no prize was in stock: {_listed(proof.owed)}."
    if proof.confirm_seconds:
        yield (
            f"A winner whom Telegram could not find had {proof.confirm_seconds / 3600:g} hours to "
            f"open the bot. Tickets that won in that way: {_listed(proof.unchecked)}."
        )
    for reason, count in Counter(each.reason for each in proof.passed_over).items():
        yield f"Passed over on the organiser's word, as {reason[:40]!r}: {count:,}."
    if untold := [each.ticket for each in proof.passed_over if each.untold]:
        yield f"Tickets whose time ran out without a message to them: {_listed(untold)}."
    for each in proof.interventions[:LISTED]:
        act = Intervention(**each.model_dump()).describe()
        yield f"After the seal, at {_in_utc(each.at)}, the organiser {act}."
    if (more := len(proof.interventions) - LISTED) > 0:
        yield f"Further interventions in the proof: {more:,}."
    if proof.stage == Draw.Stage.AWARDING:
        yield "Prizes were still being given out, so more tickets may be passed over."
    if proof.called_off_at:
        yield "The giveaway was called off."
    if proof.restored_at:
        yield "The giveaway was restored from a backup. Look for an earlier digest or result."
    due = _in_utc(quicknet.time_of(proof.round))
    yield f"Check that round {proof.round} and this digest were published before {due}:"
    yield proof.digest


def _listed(tickets: list[int]) -> str:
    shown, more = ", ".join(map(str, tickets[:LISTED])) or "none", len(tickets) - LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown


def _in_utc(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds").replace("+00:00", " UTC")
