"""Showing a lineup's card, by its link and by the buttons that turn its pages."""

from bot import buttondata
from bot.buttondata import PagePress
from bot.claims.buttons import stale_button
from bot.identity import deep_link
from bot.lineups.cards import card
from bot.turns import Response, Route, Turn, press_answer, quietly
from pools.lineups.options import destination
from pools.models import Lineup


def by_link(turn: Turn) -> Response | None:
    if not (found := destination(turn.request.slug)):
        return None
    lineup, source = found
    return _show(turn, lineup, PagePress(lineup.pk, source=source))


def _turn_page(turn: Turn) -> Response:
    seen = turn.request.sighting
    press = buttondata.read_page(seen.button_data) if seen else None
    # Anyone can forge a button's data, and an unlisted lineup is only for those who know its name.
    is_drawn = seen and turn.request.message and seen.button_data in _drawn(turn)
    lineup = Lineup.objects.filter(pk=press.lineup_id).first() if press and is_drawn else None
    return _show(turn, lineup, press) if lineup and press else stale_button(turn)


def _drawn(turn: Turn) -> list[str]:
    return buttondata.in_keyboard(turn.request.message and turn.request.message.reply_markup)


def _show(turn: Turn, lineup: Lineup, press: PagePress) -> Response:
    request, outcome = turn.request, f"{lineup.slug}: options"
    if request.is_press and not request.is_private:
        # One person's pages do not belong in a chat that is everybody's.
        return Response(outcome, answer=press_answer(url=deep_link(turn.bot_username, lineup.slug)))
    text = card(lineup, turn.holder, press, is_private=request.is_private)
    return Response(outcome, [turn.reply(text.params())], quietly(turn))


PAGE = Route(_turn_page)
