from argparse import ArgumentParser
from typing import Any

from pools.draws import progress, results, sealing
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Close a giveaway for good, so that a worker draws it. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **options: Any) -> None:
        sealing.close_now(find_pool(slug), commands.ACTOR)
        pool = find_pool(slug)
        stage = progress.stage_label(pool, results.draw_of(pool)).lower()
        self.stdout.write(f"{pool.slug} is closed. Entries: {pool.entries:,}. Stage: {stage}.")
        self.stdout.write(f"Follow it at {progress.page_url(pool)}")
