from argparse import ArgumentParser
from typing import Any

from bot.outbox.posts import announce
from bot.registration import resolve_chat
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Post a pool to a channel or group, with a Claim button and a live count."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--chat", required=True, help="the chat's id or @username")
        parser.add_argument("--at-opening", action="store_true", help="post when the pool opens")

    def handle(self, *, slug: str, chat: str, at_opening: bool, **options: Any) -> None:
        pool = find_pool(slug)
        post = announce(pool, resolve_chat(str(chat)), commands.ACTOR, at_opening=at_opening)
        when = "will be queued when it opens" if post.waits_for_opening else "is queued"
        self.stdout.write(f"The post of {pool.slug} in {chat} {when}.")
