"""The voice of a post, in which the operator's own text and label stand for the usual ones."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.draws.texts import posts as giveaways
from bot.posts import texts
from bot.words.phrases import Phrase
from bot.words.values import Html, Value
from bot.words.voice import Button, Voice
from pools.models import Pool
from pools.posts.designs import design_of
from pools.posts.models import PostDesign

# Only these take the operator's label, so that a full or closed pool invites nobody.
INVITING = (texts.CLAIM_BUTTON, giveaways.ENTER_BUTTON)


@dataclass(frozen=True, slots=True)
class PostVoice(Voice):
    text: str = ""
    label: str = ""

    @classmethod
    def of(cls, pool: Pool, design: PostDesign | None = None) -> "PostVoice":
        """With the saved design, unless another is given."""
        design = design or design_of(pool)
        return cls(pool.post_language, pool, design.text.strip(), design.button.strip())

    def button(self, phrase: Phrase, data: str, /, **values: Value) -> Button:
        if self.label and phrase in INVITING:
            return {"text": self.label, "callback_data": data}
        return Voice.button(self, phrase, data, **values)

    def _value(self, name: str, given: Mapping[str, Value]) -> Value:
        if self.text and name == "description":
            return Html(self.text)
        return Voice._value(self, name, given)
