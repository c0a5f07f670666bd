"""Where events join the bot."""

from collections.abc import Sequence

from bot import buttondata
from bot.claims import refusing
from bot.claims.extensions import Extension
from bot.events import mailings, series, texts
from bot.events import posts as posts
from bot.events.details import calendar_button, details
from bot.events.layout import EventLayout
from bot.models import Message, Wording
from bot.outbox import kinds
from bot.posts import layouts
from bot.requests import Request
from bot.turns import Response, Turn
from bot.words import overrides, rewording
from bot.words.values import Html
from bot.words.voice import Button, Voice
from pools.claiming import Result
from pools.errors import Refusal
from pools.events import pattern
from pools.models import Claim, Pool


class Events(Extension):
    def redirect(self, requests: Sequence[Request], pools: dict[str, Pool]) -> None:
        series.lead_to_dates(requests, pools)

    def details(self, voice: Voice, pool: Pool) -> Html | None:
        return lines if (lines := details(voice, pool)).source else None

    def buttons(self, voice: Voice, claim: Claim) -> list[Button]:
        return [calendar_button(voice, claim)] if claim.pool.is_event else []

    def ending_buttons(self, voice: Voice, claim: Claim) -> list[Button]:
        if not (claim.pool.is_event and claim.pool.called_off_at and claim.collected_at):
            return []
        return [voice.button(texts.REMOVE_BUTTON, buttondata.of_claim("calendar", claim))]

    def answers(
        self, pool: Pool, turns: Sequence[Turn], results: Sequence[Result]
    ) -> dict[int, Response]:
        return (
            series.refusals_with_dates(pool, turns, results)
            if pool.series_id and pool.is_event
            else {}
        )


class MailingHandler(kinds.Handler):
    def objections(self, messages: Sequence[Message]) -> dict[int, str]:
        return mailings.objections(messages)


def _show_new_words(pool: Pool) -> None:
    overrides.forget()
    for tell in rewording.on_change:
        tell(pool)


refusing.REFUSALS[Refusal.TOO_LATE] = texts.TOO_LATE
kinds.register(MailingHandler(), Message.Kind.REMINDER, Message.Kind.REVISION)
layouts.register(EventLayout())
pattern.BELONGINGS["words"] = pattern.Belonging(Wording, _show_new_words)
