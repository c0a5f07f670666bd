"""A lineup's one post, with a count and a button for each option."""

from html import escape

from django.conf import settings

from bot import buttondata
from bot.claims.texts.applying import APPLY_BUTTON
from bot.identity import deep_link, profile
from bot.lineups import texts
from bot.lineups.cards import OPTIONS_A_PAGE, label_of, terms
from bot.posts.layouts import layout_of
from bot.telegram.markup import Text
from bot.words.phrases import Form
from bot.words.values import Html
from bot.words.voice import Button, Voice, cut
from pools.lineups.options import on_offer
from pools.models import Lineup, Pool


def lineup_post(lineup: Lineup) -> Text:
    """It shows the first options. A last button opens the lineup's card, which has them all."""
    first = lineup.options.order_by("pk").first()
    voice, options = (
        Voice(first.post_language if first else settings.DIBS_LANGUAGE),
        on_offer(lineup),
    )
    title, about = (lineup.in_language(name, voice.language) for name in ("title", "description"))
    shown = options[:OPTIONS_A_PAGE]
    rules = Html("\n".join(line.source for line in terms(voice, lineup)))
    parts = [Html(f"<b>{escape(title)}</b>"), Html(escape(about))]
    parts += [layout_of(option).listed(voice.about(option), option)[0] for option in shown]
    parts += [rules if shown else voice.line(texts.NOTHING_ON)]
    # A forwarded post loses its buttons, so the link is in the text as well.
    parts += [Html(deep_link(profile().username, lineup.slug))]
    buttons = [_button(voice, option) for option in shown]
    if len(options) > len(shown):
        buttons.append(voice.button(texts.LATER_BUTTON, buttondata.claim(lineup.slug)))
    return voice.join([part for part in parts if part.source], buttons)


def _button(voice: Voice, option: Pool) -> Button:
    """A full option keeps its button, because a winner who presses it is taken to their slot."""
    label = label_of(voice, option)
    if option.needs_approval:
        label = f"{voice.about(option).plain(APPLY_BUTTON)}: {label}"
    data = buttondata.claim(option.link_name)
    return {"text": cut(label, Form.BUTTON.limit), "callback_data": data}
