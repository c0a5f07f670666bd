from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from bot.posts.announcing import announce_in
from pools.kit import commands
from pools.lineups.changing import find_needed
from pools.posts.flags import BUTTONS_HELP


class Command(commands.Command):
    help = "Post a pool or a lineup to channels or groups, with a Claim button and a live count."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--chat",
            required=True,
            action="append",
            help="the chat's @username, id or link, or a topic's link; repeat it for several",
        )
        parser.add_argument("--at-opening", action="store_true", help="post when the pool opens")
        parser.add_argument(
            "--buttons", action=BooleanOptionalAction, help=f"{BUTTONS_HELP}; saved as by setpost"
        )

    def handle(
        self, *, slug: str, chat: list[str] | str | int, at_opening: bool, **options: Any
    ) -> None:
        pool = find_needed(slug)
        # `call_command` passes a keyword on as it is.
        named = [str(each) for each in chat] if isinstance(chat, list) else [str(chat)]
        no_buttons = None if options["buttons"] is None else not options["buttons"]
        chosen: dict[str, Any] = {"at_opening": at_opening, "no_buttons": no_buttons}
        for report in announce_in(pool, named, commands.ACTOR, **chosen):
            self.stdout.write(report)
