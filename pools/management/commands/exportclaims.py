from argparse import ArgumentParser
from typing import Any

from pools.exports import files as exports
from pools.kit import commands
from pools.lineups.changing import find_needed

FORMATS = {"csv": exports.claims_csv, "json": exports.claims_json}


class Command(commands.Command):
    help = "Write all of a pool's or a lineup's claims, with their codes, to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--format", choices=list(FORMATS), default="csv")

    def handle(self, *, slug: str, **options: Any) -> None:
        for piece in FORMATS[options["format"]](find_needed(slug), with_codes=True):
            self.stdout.write(piece, ending="")
