from bot.claims.extensions import Extension
from bot.door.cards import with_pass
from bot.telegram.markup import Text
from bot.words.voice import Voice
from pools.models import Claim


class Passes(Extension):
    def extend(self, voice: Voice, claim: Claim, card: Text) -> Text:
        return with_pass(voice, claim, card)
