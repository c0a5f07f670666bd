"""What a pool says of itself in public: in its post, and in the list of pools."""

from collections.abc import Sequence

from django.utils import timezone

from bot.claims.parties import post_buttons
from bot.claims.texts import parties
from bot.draws import posting as draws
from bot.draws.texts import posts as giveaways
from bot.events import texts
from bot.events.details import details
from bot.identity import deep_link, profile
from bot.posts import texts as posts
from bot.posts.voice import PostVoice
from bot.telegram.markup import Text
from bot.words.values import Html
from bot.words.voice import Button, Voice
from pools.errors import Refusal
from pools.models import Pool
from pools.posts.models import PostDesign

_SHUT = {
    Refusal.CALLED_OFF: posts.CALLED_OFF,
    Refusal.CLOSED: posts.CLOSED,
    Refusal.PAUSED: posts.PAUSED,
}


def post_text(pool: Pool, design: PostDesign | None = None) -> Text:
    """A forwarded post loses its buttons, so the link is in the text as well."""
    voice, shut = PostVoice.of(pool, design), pool.shut_because(timezone.now())
    is_off = shut is Refusal.CALLED_OFF
    buttons = draws.buttons(voice, pool) if pool.is_draw else [_post_button(voice, pool, shut)]
    if shut is not Refusal.CLOSED:
        buttons += post_buttons(voice, pool)
    price = parties.PRICE if pool.max_party > 1 else posts.PRICE
    return voice.message(
        posts.POST,
        [] if is_off else buttons,
        price_line=voice.line(price, price=pool.price_stars) if pool.price_stars else "",
        availability=draws.details(voice, pool) if pool.is_draw else _in_full(voice, pool),
        # A link has no character to escape, and direction marks would become part of it.
        link=Html("" if is_off else deep_link(profile().username, pool.slug)),
    )


def listing(voice: Voice, pools: Sequence[Pool], *, more: bool) -> Text:
    """Buttons, because a tap on a printed `/claim SLUG` would send the command alone."""
    if not pools:
        return voice.message(posts.NO_POOLS)
    entries, buttons = [], []
    for pool in pools:
        about = voice.about(pool)
        if pool.is_draw:
            when = draws.availability(about, pool)
            entries.append(about.line(giveaways.LISTED, count=pool.capacity, availability=when))
            buttons.append(about.button(giveaways.LISTED_BUTTON, f"claim:{pool.slug}"))
            continue
        phrase = posts.LISTED_WITH_PRICE if pool.price_stars else posts.LISTED
        state = availability(about, pool)
        if pool.starts_at:
            state = Html(f"{about.show('time', {'time': pool.starts_at})}\n{state.source}")
        entries.append(about.line(phrase, price=pool.price_stars, availability=state))
        if pool.remaining or pool.waitlist:
            buttons.append(about.button(posts.LISTED_BUTTON, f"claim:{pool.slug}"))
    return voice.join([*entries, *([voice.line(posts.MORE_POOLS)] if more else [])], buttons)


def availability(voice: Voice, pool: Pool) -> Html:
    shut = pool.shut_because(timezone.now())
    if shut is Refusal.NOT_OPEN and pool.opens_at:
        return voice.line(posts.NOT_OPEN, count=pool.remaining, time=pool.opens_at)
    if shut:
        return voice.line(_SHUT[shut])
    if pool.remaining:
        return voice.line(posts.LEFT, count=pool.remaining, capacity=pool.capacity)
    return voice.line(posts.FULL if pool.waitlist else posts.SOLD_OUT)


def _in_full(voice: Voice, pool: Pool) -> Html:
    """An event's details share the placeholder, so that no wording of the post lacks them."""
    parts = (details(voice, pool), availability(voice, pool))
    return Html("\n\n".join(part.source for part in parts if part.source))


def _post_button(voice: Voice, pool: Pool, shut: Refusal | None) -> Button:
    """Whatever it says, a winner who presses it is taken to their slot."""
    collect = texts.SEAT_BUTTON if pool.is_event else posts.COLLECT_BUTTON
    if shut is Refusal.CLOSED:
        label = collect
    elif pool.remaining or shut is Refusal.NOT_OPEN:
        label = posts.CLAIM_BUTTON
    else:
        label = posts.WAITLIST_BUTTON if pool.waitlist else collect
    return voice.button(label, f"claim:{pool.slug}")
