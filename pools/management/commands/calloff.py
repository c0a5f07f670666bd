from argparse import ArgumentParser
from typing import Any

from pools.actions import calling_off, running
from pools.kit import commands
from pools.lifecycle import find_pool
from pools.management.progress import wait_for


class Command(commands.Command):
    help = "Shut a pool for good, end its claims, tell everyone and refund them. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **options: Any) -> None:
        action = calling_off.start(find_pool(slug), commands.ACTOR)
        self.stdout.write(running.report(wait_for(action)))
