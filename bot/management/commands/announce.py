from argparse import ArgumentParser
from typing import Any

from bot.channels.announcing import announce_in
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Post a pool to a channel or group, with a Claim button and a live count."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--chat", required=True, help="the chat's @username, id or link, or a topic's link"
        )
        parser.add_argument("--at-opening", action="store_true", help="post when the pool opens")

    def handle(self, *, slug: str, chat: str, at_opening: bool, **options: Any) -> None:
        pool = find_pool(slug)
        self.stdout.write(announce_in(pool, str(chat), commands.ACTOR, at_opening=at_opening))
