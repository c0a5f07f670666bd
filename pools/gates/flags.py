"""`--require-chat` and `--join-url`, which are paired by their order."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from pools.models import required
from pools.models.required import Requirement

TWO_LINKS = "A chat has one link to join. Put each --join-url right after its own --require-chat."


class _InOrder(Action):
    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None
    ) -> None:
        namespace.chat_flags = [*getattr(namespace, "chat_flags", []), (self.dest, value)]


def add_chat_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--require-chat",
        action=_InOrder,
        dest="required_chat",
        metavar="CHAT",
        help=f"its @username, t.me link or id; repeat it for up to {required.MAX_CHATS} chats",
    )
    parser.add_argument(
        "--join-url",
        action=_InOrder,
        metavar="URL",
        help="where non-members can join the chat that is named before it",
    )


def chat_fields(options: dict[str, Any]) -> dict[str, Any]:
    """The pool's fields. `call_command` can also give the first chat and its link as keywords."""
    keywords = [(name, options[name]) for name in ("required_chat", "join_url") if options[name]]
    chats: list[str] = []
    links: list[tuple[int, str]] = []
    for name, value in [*keywords, *options.get("chat_flags", [])]:
        if name == "required_chat":
            chats.append(value)
        else:
            links.append((max(len(chats) - 1, 0), value))
    link_of = dict(links)
    if len(chats) < 2:
        return {"required_chat": "".join(chats), "join_url": link_of.get(0, "")}
    if len(link_of) < len(links):
        raise CommandError(TWO_LINKS)
    given = [Requirement(chat, link_of.get(n, ""))._asdict() for n, chat in enumerate(chats)]
    try:
        return required.read_fields([each for each in given if any(each.values())])
    except ValidationError as error:
        raise CommandError(f"--require-chat: {error.messages[0]}") from None
