"""A named text, and the registry of them all."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial

from bot.telegram.markup import MAX_TEXT
from pools.kit.subjects import import_parts
from pools.validators import PLACEHOLDER


class Form(Enum):
    """Where a text is shown: what an operator calls that, its limit, and whether it is plain."""

    MESSAGE = ("Message", MAX_TEXT, False)
    CAPTION = ("Caption of a picture", 1024, False)
    # The longest list has fifteen entries and a line.
    ENTRY = ("Entry of a list", 250, False)
    LINE = ("Line of a post or list", 120, False)
    # A pop-up has no formatting, and the same text keeps it as the reply to a command.
    ANSWER = ("Pop-up or reply", 200, False)
    POPUP = ("Pop-up", 200, True)
    # Telegram states no limit, and a phone shows about half of this.
    BUTTON = ("Button", 64, True)
    INVOICE_TITLE = ("Title of an invoice", 32, True)
    INVOICE = ("Text of an invoice", 255, True)
    MENU = ("Command menu", 256, True)
    PAGE = ("Text of a public page", 600, True)

    def __init__(self, label: str, limit: int, is_plain: bool) -> None:
        self.label, self.limit, self.is_plain = label, limit, is_plain


@dataclass(frozen=True, eq=False)
class Phrase:
    """Telegram's HTML with `{placeholders}`. Operators' changes go by the name: never reuse one."""

    name: str
    text: str
    form: Form = Form.MESSAGE
    # The text for any `{count}` but one.
    plural: str = ""
    # Placeholders that are on offer, though the English has no use for them.
    also: tuple[str, ...] = ()
    # Whether it is said of one pool, and so can be changed for that pool alone.
    is_about_a_pool: bool = True
    # False for a statement that readers must be able to trust against the operator.
    can_be_reworded: bool = True

    def __post_init__(self) -> None:
        if _registry.setdefault(self.name, self) is not self:
            raise ValueError(f"Two texts are named {self.name}")

    @cached_property
    def placeholders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*PLACEHOLDER.findall(self.text + self.plural), *self.also]))


_registry: dict[str, Phrase] = {}
# For a text that is about no one pool.
general = partial(Phrase, is_about_a_pool=False)


def all_phrases() -> dict[str, Phrase]:
    """By name, from the `texts` of every subject."""
    import_parts("bot", "texts")
    return dict(sorted(_registry.items()))


def rewordable_phrases() -> dict[str, Phrase]:
    return {name: phrase for name, phrase in all_phrases().items() if phrase.can_be_reworded}
