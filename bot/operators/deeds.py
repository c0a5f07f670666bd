"""One request of an operator about one pool, and the ways of answering it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User

from bot import buttondata
from bot.claims.tidying import tidy_pressed
from bot.models import Message
from bot.operators import access, cards, prompts
from bot.operators import texts as words
from bot.turns import Response, Turn, quietly
from bot.words.phrases import Phrase
from bot.words.values import Html
from bot.words.voice import Button, Voice
from pools.models import Pool

# The deed of a button that confirms begins with this.
YES = "yes"


@dataclass(frozen=True)
class Deed:
    turn: Turn
    user: User
    pool: Pool
    name: str
    is_confirmed: bool = False
    # As in `buttondata.OperatorPress`.
    about: int = 0
    amount: int = 0

    @property
    def voice(self) -> Voice:
        return self.turn.voice.about(self.pool)

    @property
    def actor(self) -> str:
        return access.actor_of(self.user)

    @property
    def chat_id(self) -> int:
        return self.turn.request.user.id

    def button(self, label: Phrase, name: str, *numbers: int) -> Button:
        return self.voice.button(label, buttondata.manage(name, self.pool.pk, *numbers))

    def yes_or_no(self, label: Phrase, *numbers: int) -> list[Button]:
        return [self.button(label, YES + self.name, *numbers), self.button(words.NO_BUTTON, "no")]

    def answer(self, outcome: str, *replies: Message) -> Response:
        return Response(f"{self.pool.slug}: {outcome}", replies, quietly(self.turn))

    def show(self, outcome: str, above: Html | None = None) -> Response:
        """The pool's card. It reads the pool again, which an earlier request may have changed."""
        self.pool.refresh_from_db()
        card = cards.counts(self.voice, self.pool, self.user)
        card = self.voice.preceded(above, card) if above else card
        # As a prompt it takes the place of a question that they have left unanswered.
        return self.answer(
            outcome, prompts.asking(self.chat_id, "card", self.pool.pk, card.params())
        )

    def ask(self, question: Sequence[Html], buttons: Sequence[Button] = ()) -> Response:
        """Without buttons it asks for a text, and the app opens a reply to it."""
        params = self.voice.join(question, buttons).params()
        params.setdefault("reply_markup", {"force_reply": True})
        topic = "confirmation" if buttons else self.name
        return self.answer(
            f"{self.name}?", prompts.asking(self.chat_id, topic, self.pool.pk, params)
        )

    def use_up_button(self) -> None:
        if self.turn.request.is_press:
            tidy_pressed(self.turn.request)
