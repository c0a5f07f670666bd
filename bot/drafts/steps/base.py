from typing import NamedTuple

from bot.drafts import texts as words
from bot.drafts.models import Draft
from bot.drafts.sitting import Sitting
from bot.telegram.updates import Message
from bot.words.phrases import Phrase
from bot.words.values import Html
from bot.words.voice import Button
from pools import fields

# The deed of a button that gives a step its answer.
ANSWER = "say"


class Question(NamedTuple):
    lines: list[Html]
    buttons: list[Button]


class Step:
    """`hear` and `press` return whether the step has its answer, or raise `Again`."""

    # The setting that it asks for, if it is for one.
    name: str
    # What the list of things to change calls it.
    label: Phrase

    def applies_to(self, draft: Draft) -> bool:
        return all(draft.kind in each.kinds for each in fields.SETTINGS if each.name == self.name)

    def is_needed(self, draft: Draft) -> bool:
        """One that is not is asked only if the operator wants to change it."""
        return True

    def ask(self, sitting: Sitting) -> Question:
        raise NotImplementedError

    def hear(self, sitting: Sitting, message: Message) -> bool:
        raise sitting.again(words.USE_A_BUTTON)

    def press(self, sitting: Sitting, value: str) -> bool:
        raise sitting.again(words.USE_A_BUTTON)
