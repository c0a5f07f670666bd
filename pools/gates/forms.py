"""The required chats after the first, as lines of text."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import Truncator

from pools import gateway
from pools.kit.stale import CHARACTERS_QUOTED, StaleAwareForm
from pools.kit.widgets import ManyChats, Offer
from pools.models.required import MAX_CHATS, Requirement


def chat_offers() -> list[Offer]:
    return gateway.bot.chat_offers()


def as_lines(more_chats: list[dict[str, str]]) -> str:
    return "\n".join(" ".join(Requirement(**each)).strip() for each in more_chats)


class MoreChatsField(forms.Field):
    """It only splits the lines. The pool judges the chats and the links."""

    def __init__(self) -> None:
        example = "@sponsor\n-1001234567890 https://t.me/+invite"
        super().__init__(
            label="More required chats",
            required=False,
            widget=ManyChats(chat_offers, {"rows": 3, "placeholder": example, "data-links": True}),
            help_text="One on each line, with its link to join after a space if it needs one. "
            f"People must be in all of them, up to {MAX_CHATS} with the first.",
        )

    def prepare_value(self, value: Any) -> Any:
        return as_lines(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[dict[str, str]]:
        return [_read(line.split())._asdict() for line in (value or "").split("\n") if line.strip()]


class ChatsForm(StaleAwareForm):
    more_chats = MoreChatsField()

    def shown(self, row: Any, name: str) -> Any:
        return as_lines(row.more_chats) if name == "more_chats" else super().shown(row, name)

    def quoted(self, name: str) -> str:
        if name != "more_chats":
            return super().quoted(name)
        return Truncator(as_lines(self.instance.more_chats)).chars(CHARACTERS_QUOTED)


def _read(words: list[str]) -> Requirement:
    match words:
        case [chat]:
            return Requirement(chat)
        # A second chat on the line must not be taken for a link, or it would not be required.
        case [chat, link] if not link.startswith(("@", "-")):
            return Requirement(chat, link if "://" in link else f"https://{link}")
    line = Truncator(" ".join(words)).chars(60)
    raise ValidationError(f"“{line}”: Put one chat on a line, and after it at most its link.")
