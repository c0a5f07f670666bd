from argparse import ArgumentParser
from typing import Any

from bot.posts.announcing import announce_in
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Post a pool to channels or groups, with a Claim button and a live count."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--chat",
            required=True,
            action="append",
            help="the chat's @username, id or link, or a topic's link; repeat it for several",
        )
        parser.add_argument("--at-opening", action="store_true", help="post when the pool opens")

    def handle(
        self, *, slug: str, chat: list[str] | str | int, at_opening: bool, **options: Any
    ) -> None:
        pool = find_pool(slug)
        # `call_command` passes a keyword on as it is.
        named = [str(each) for each in chat] if isinstance(chat, list) else [str(chat)]
        for report in announce_in(pool, named, commands.ACTOR, at_opening=at_opening):
            self.stdout.write(report)
