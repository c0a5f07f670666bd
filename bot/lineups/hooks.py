"""Where lineups join the bot."""

from collections.abc import Sequence

from bot import buttondata
from bot.claims.extensions import Extension
from bot.lineups import routes, switching, texts
from bot.lineups.cards import labels_of
from bot.lineups.posting import lineup_post
from bot.posts import layouts
from bot.telegram.markup import Text
from bot.turns import Response, Turn
from bot.words.phrases import Form, Phrase
from bot.words.values import Html
from bot.words.voice import Button, Voice, cut
from pools.claiming import Result
from pools.lineups import options, rules
from pools.models import Claim, Pool

MOST_LISTED = 15
# For someone at the limit, what a card of this state must add.
_AT_THE_LIMIT: dict[str, Phrase] = {
    Claim.State.OFFERED: texts.OFFERED_INSTEAD,
    Claim.State.WAITING: texts.WAITING_TO_SWITCH,
}


class Lineups(Extension):
    def answers(
        self, pool: Pool, turns: Sequence[Turn], results: Sequence[Result]
    ) -> dict[int, Response]:
        return switching.refusals(pool, turns, results)

    def other_name(self, turn: Turn) -> Response | None:
        return routes.by_link(turn)

    def warning(self, voice: Voice, claim: Claim) -> Html | None:
        return switching.warning(voice, claim)

    def extend(self, voice: Voice, claim: Claim, card: Text) -> Text:
        if claim.state not in _AT_THE_LIMIT or not (lineup := claim.pool.lineup):
            return card
        slots = rules.slots_of([claim.holder_id], lineup.family)[claim.holder_id]
        if not rules.refusal_to_seat(lineup, claim.pool, slots, accepting=True):
            return card
        have = labels_of(voice, rules.rivals(lineup, claim.pool, slots))
        return voice.extended(card, voice.line(_AT_THE_LIMIT[claim.state], other=have))

    def listed(self, voice: Voice) -> list[tuple[Html, Button | None]]:
        entries: list[tuple[Html, Button | None]] = []
        for lineup, count in options.listed(MOST_LISTED):
            title = lineup.in_language("title", voice.language)
            data = buttondata.claim(lineup.slug)
            button = {"text": cut(title, Form.BUTTON.limit), "callback_data": data}
            entries.append((voice.line(texts.LISTED, lineup=title, count=count), button))
        return entries


layouts.lineup_post = lineup_post
