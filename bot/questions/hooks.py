from collections.abc import Sequence

from bot import retention
from bot.claims.extensions import Extension
from bot.models import Message
from bot.questions import keyboards, prompts
from bot.questions.cards import answers_buttons
from bot.questions.models import AnswerMark
from bot.telegram.markup import Text
from bot.words.voice import Button, Voice
from pools import ledger
from pools.models import Claim


class Answers(Extension):
    def buttons(self, voice: Voice, claim: Claim) -> list[Button]:
        return answers_buttons(voice, claim)

    def extend(self, voice: Voice, claim: Claim, card: Text) -> Text:
        """`buttons` serves only the card of a granted claim."""
        if claim.state == Claim.State.GRANTED:
            return card
        return Text(card.text, card.entities, [*answers_buttons(voice, claim), *card.buttons])

    def follow_ups(self, cards: Sequence[Message]) -> list[Message]:
        return prompts.after_cards(cards)


ledger.recorded.connect(prompts.follow_changes)
ledger.recorded.connect(keyboards.remove_unneeded)


retention.also_prune(
    "command marks", lambda before: AnswerMark.objects.filter(marked_at__lt=before)
)
