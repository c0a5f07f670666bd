"""What a pool says of itself in public: in its post, and in the list of pools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from django.utils import timezone

from bot.claims import prices
from bot.claims.extensions import EXTENSIONS
from bot.claims.parties import post_buttons
from bot.gates import terms
from bot.identity import deep_link, profile
from bot.posts import texts
from bot.posts.layouts import Room, layout_of
from bot.telegram.markup import MAX_ENTITIES, MAX_TEXT, Text, units
from bot.words.phrases import Phrase
from bot.words.values import Html, Value
from bot.words.voice import Button, Voice
from pools.models import Pool
from pools.posts.designs import design_of
from pools.posts.models import PostDesign


@dataclass(frozen=True, slots=True)
class PostVoice(Voice):
    """A voice in which the operator's own text and label replace the usual ones."""

    text: str = ""
    label: str = ""

    @classmethod
    def of(cls, pool: Pool, design: PostDesign) -> "PostVoice":
        return cls(pool.post_language, pool, design.text.strip(), design.button.strip())

    def button(self, phrase: Phrase, data: str, /, **values: Value) -> Button:
        if self.label and self.pool and phrase == layout_of(self.pool).inviting:
            return {"text": self.label, "callback_data": data}
        return Voice.button(self, phrase, data, **values)

    def _value(self, name: str, given: Mapping[str, Value]) -> Value:
        if self.text and name == "description":
            return Html(self.text)
        return Voice._value(self, name, given)


def post_text(pool: Pool, design: PostDesign | None = None, limit: int = MAX_TEXT) -> Text:
    """The post, in which a list takes only the room that the rest leaves within `limit`."""
    design = design or design_of(pool)
    voice, layout, username = PostVoice.of(pool, design), layout_of(pool), profile().username
    shortest = layout.details(voice, pool, Room())
    post = compose(pool, design, shortest, username)
    room = Room(max(limit - units(post.text), 0), MAX_ENTITIES - len(post.entities))
    details = layout.details(voice, pool, room)
    return post if details == shortest else compose(pool, design, details, username)


def compose(pool: Pool, design: PostDesign, details: Html, bot_username: str) -> Text:
    """The post around these details. A forwarded post loses its buttons, so it has a link too."""
    voice, layout = PostVoice.of(pool, design), layout_of(pool)
    is_unclosed = pool.is_unclosed(timezone.now())
    if is_unclosed and not pool.personal_only:
        chats = terms.chat_lines(voice, pool, with_links=design.no_buttons)
        lines = [details, *chats, *terms.rule_lines(voice, pool)]
        details = Html("\n".join(line.source for line in lines))
    price_line = prices.price_line(voice, pool) or ""

    def ending_with(link: Html, buttons: Sequence[Button] = ()) -> Text:
        return voice.message(
            texts.POST, buttons, price_line=price_line, availability=details, link=link
        )

    if pool.called_off_at:
        return ending_with(Html(""))
    if pool.personal_only and is_unclosed:
        # The pool's own link and button would refuse everybody who used them.
        return ending_with(voice.line(texts.PERSONAL_ONLY))
    link, buttons = deep_link(bot_username, layout.payload(pool)), layout.buttons(voice, pool)
    # Until the bot's name is known there is no link, so the buttons are the only way in.
    if design.no_buttons and link:
        links = _as_links(buttons, link)
        post = ending_with(links)
        # The operator's own wording of the post may have left the link out.
        return post if link in post.text else voice.extended(post, links)
    if is_unclosed:
        buttons += [*post_buttons(voice, pool), *terms.join_buttons(voice, pool)]
    # A link has no character to escape, and direction marks would become part of it.
    return ending_with(Html(link), buttons)


def _as_links(buttons: Sequence[Button], link: str) -> Html:
    """The first button's label above the pool's link, and any button that has a URL as a link."""
    lines = [f"{escape(buttons[0]['text'], quote=False)} 👇", link]
    lines += [
        f'<a href="{escape(button["url"])}">{escape(button["text"], quote=False)}</a>'
        for button in buttons
        if "url" in button
    ]
    return Html("\n".join(lines))


def listing(voice: Voice, pools: Sequence[Pool], most: int) -> Text:
    """It has buttons, because a tap on a printed `/claim SLUG` would send the command alone."""
    listed = [entry for each in EXTENSIONS for entry in each.listed(voice)]
    listed += [layout_of(pool).listed(voice.about(pool), pool) for pool in pools]
    if not listed:
        return voice.message(texts.NO_POOLS)
    listed, more = listed[:most], len(listed) > most
    entries = [entry for entry, _ in listed] + ([voice.line(texts.MORE_POOLS)] if more else [])
    return voice.join(entries, [button for _, button in listed if button])
