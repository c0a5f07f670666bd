import json
from argparse import ArgumentParser
from typing import Any

from pools.draws.proofs import proof_of
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Write the proof of a giveaway's draw to standard output, as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **options: Any) -> None:
        self.stdout.write(json.dumps(proof_of(find_pool(slug))))
