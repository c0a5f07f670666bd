"""How tickets and prizes are shown and answered, where that differs from other claims."""

from collections.abc import Collection, Sequence

from bot.claims.extensions import Extension, Occasion
from bot.claims.texts import cards
from bot.claims.tidying import tidy_earlier_cards
from bot.draws import answers
from bot.draws.cards import prize_offer, with_prize
from bot.draws.texts import prizes
from bot.draws.tickets import forfeit, is_ticket
from bot.draws.winners import ask_those_now_reachable, untold_prizes
from bot.models import Message
from bot.telegram.markup import Text
from bot.turns import Response, Turn
from bot.words.phrases import Form, Phrase
from bot.words.voice import Voice
from pools.claiming import Result
from pools.draws.results import results_for
from pools.models import Claim, Holder, Pool, Reason

# By occasion, the words for a prize without a code, and with one. Any other says YOURS.
_PRIZE = {
    Occasion.NEWS: (prizes.WON, prizes.WON_CODE),
    Occasion.PROMOTED: (prizes.MOVED_UP, prizes.MOVED_UP_CODE),
    Occasion.CODE_REPLACED: (prizes.YOURS, cards.REPLACED_CODE),
}
_INSTEAD = {
    cards.GIVE_UP_QUESTION.name: prizes.QUESTION,
    cards.CANCEL_BUTTON.name: cards.DECLINE_BUTTON,
}


class Tickets(Extension):
    def phrase(self, claim: Claim, usual: Phrase, occasion: Occasion | None) -> Phrase | None:
        if not claim.ticket:
            return None
        if occasion:
            return _PRIZE.get(occasion, (prizes.YOURS, prizes.YOURS_CODE))[bool(claim.code)]
        says_where_it_stands = usual.form in (Form.ANSWER, Form.POPUP)
        return prizes.IN_BRIEF if says_where_it_stands else _INSTEAD.get(usual.name)

    def offer(self, voice: Voice, claim: Claim, occasion: Occasion) -> Text | None:
        news = prizes.MOVED_UP if occasion is Occasion.PROMOTED else prizes.WON
        return prize_offer(voice, claim, news) if claim.ticket else None

    def ending(self, voice: Voice, claim: Claim, reason: str) -> Text | None:
        if not claim.ticket:
            return None
        return voice.message(forfeit(claim, reason), ticket=str(claim.ticket))

    def extend(self, voice: Voice, claim: Claim, card: Text) -> Text:
        if claim.ticket and claim.state == Claim.State.HELD:
            card = prize_offer(voice, claim, prizes.WON)
        has_named_prize = claim.pool.prizes and claim.state in Claim.TAKING
        return with_prize(voice, claim, card) if has_named_prize else card

    def answers(
        self, pool: Pool, turns: Sequence[Turn], results: Sequence[Result]
    ) -> dict[int, Response]:
        return answers.about_tickets(pool, turns, results)

    def after_cancel(self, turn: Turn, result: Result) -> Response | None:
        if not (claim := result.claim) or not claim.ticket:
            return None
        if result.reason == Reason.WITHDREW:
            tidy_earlier_cards([claim])
            return answers.withdrawn(turn, claim)
        if turn.request.is_private and not turn.request.is_press:
            return None
        return turn.note(f"{claim.pool.slug}: {claim.state}", prizes.DECLINED)

    def outdated(self, turn: Turn, claim: Claim, outcome: str) -> Response | None:
        if not is_ticket(claim):
            return None
        return answers.about_ticket(turn, claim, results_for([claim])[claim.pk], outcome)

    def past_claims(self, holder: Holder) -> list[Claim]:
        return answers.past_tickets(holder)

    def replies(self, turn: Turn, claims: Sequence[Claim]) -> dict[int, Message]:
        return answers.ticket_replies(turn, claims)

    def untold(self, holder_ids: Collection[int]) -> list[Claim]:
        ask_those_now_reachable(holder_ids)
        return untold_prizes(holder_ids)
