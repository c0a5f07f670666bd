from bot import retention
from bot.claims.extensions import Extension
from bot.questions import prompts
from bot.questions.cards import answers_buttons
from bot.questions.models import AnswerMark
from bot.words.voice import Button, Voice
from pools import ledger
from pools.models import Claim


class Answers(Extension):
    def buttons(self, voice: Voice, claim: Claim) -> list[Button]:
        return answers_buttons(voice, claim)


ledger.recorded.connect(prompts.withdraw)


retention.also_prune(
    "command marks", lambda before: AnswerMark.objects.filter(marked_at__lt=before)
)
