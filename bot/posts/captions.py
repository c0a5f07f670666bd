"""A post under a photo: how long it can become, and cutting one that is too long."""

from copy import copy
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from bot.identity import profile
from bot.posts.cards import PostVoice, compose, post_text
from bot.posts.layouts import GUEST_LISTS, Room, layout_of
from bot.telegram import markup
from bot.telegram.markup import Text, units
from bot.words.phrases import Form
from pools.models import Pool
from pools.models.pools import MAX_CAPACITY
from pools.posts.models import PostDesign

# Telegram counts a caption in code points.
MAX_CAPTION = 1024
# A message can have 4,096 characters and 100 entities. These limits leave room for the title and
# for Dibs's own lines.
MAX_OWN_TEXT = 2500
MAX_OWN_ENTITIES = 80
LONGEST_USERNAME = 32
ELLIPSIS = "…"
DAY = timedelta(days=1)


def check_design(pool: Pool, design: PostDesign) -> None:
    check_label(design.button)
    if flaw := design.text and _flaw_in(design.text):
        raise ValidationError({"text": flaw})
    if design.photo_id and (longest := longest_caption(pool, design)) > MAX_CAPTION:
        words = "its text" if design.text else "the pool's description"
        raise ValidationError(
            {
                "text": f"Under a photo Telegram allows {MAX_CAPTION:,} characters, and with its "
                f"title, count and link this post can come to {longest:,}. Shorten {words} by "
                f"{longest - MAX_CAPTION:,}, or do without the photo."
            }
        )


def check_label(label: str) -> None:
    if len(label.splitlines()) > 1:
        raise ValidationError({"button": "A button's label is one line."})
    if units(label) > Form.BUTTON.limit:
        raise ValidationError({"button": f"Use {Form.BUTTON.limit} characters; an emoji is two."})


def _flaw_in(source: str) -> str:
    try:
        text = markup.parse(source)
    except markup.MarkupError as error:
        return str(error)
    if (length := units(text.text)) > MAX_OWN_TEXT:
        return f"The text has {length:,} characters, and a post has room for {MAX_OWN_TEXT:,}."
    if len(text.entities) > MAX_OWN_ENTITIES:
        return f"A post's text can have {MAX_OWN_ENTITIES} formatted pieces."
    return ""


def longest_caption(pool: Pool, design: PostDesign) -> int:
    """The length in any state of the pool, and at any capacity, since importing codes adds to it.

    Lists of winners and guests are not counted, because they take only the room that is left.
    """
    now, layout = timezone.now(), layout_of(pool)
    username = profile().username or "x" * LONGEST_USERNAME
    closes_at = pool.closing and max(pool.closing, now + DAY)
    is_open = {"paused": False, "called_off_at": None, "opens_at": None, "closes_at": closes_at}
    counts = dict.fromkeys(("capacity", "remaining", "entries"), MAX_CAPACITY)
    states: list[dict[str, Any]] = [
        *({}, {"remaining": 0}, {"paused": True}),
        *({"closes_at": now - DAY}, {"called_off_at": now}, {"opens_at": pool.opens_at}),
    ]
    lengths = []
    for state in states:
        then = copy(pool)
        vars(then).update(is_open, **counts | state)
        voice = PostVoice.of(then, design)
        stages = [layout.details(voice, then, Room())]
        if state.get("closes_at"):
            stages += layout.details_to_come(voice, then)
        lengths += [len(compose(then, design, details, username).text) for details in stages]
    return max(lengths)


def post_as_sent(
    pool: Pool, design: PostDesign, *, under_photo: bool, in_group: bool = False
) -> Text:
    limit = MAX_CAPTION if under_photo else markup.MAX_TEXT
    text = post_text(pool, design, limit)
    if len(text.text) > limit:
        text = _shortened(text, pool, design)
    for add_guests in GUEST_LISTS if in_group and design.lists_guests else ():
        text = add_guests(text, pool, limit)
    return text


def _shortened(text: Text, pool: Pool, design: PostDesign) -> Text:
    """Cut the end off the operator's words, so that the count and the link stay.

    Saving a design refuses words that are too long. They can still come to be so when the bot is
    reworded, or when a post keeps a photo that its design no longer has.
    """
    description = pool.in_language("description", pool.post_language)
    own = design.text and markup.parse(design.text, stored=True).text
    words = (own or description.replace("\r\n", "\n")).strip()
    if words and (start := text.text.find(words)) >= 0:
        end = start + len(words)
        excess = len(text.text) - MAX_CAPTION + len(ELLIPSIS)
        text = _without(text, max(start, end - excess), end)
    if len(text.text) > MAX_CAPTION:
        text = _without(text, MAX_CAPTION - len(ELLIPSIS), len(text.text))
    return text


def _without(text: Text, start: int, end: int) -> Text:
    """Replace those characters with an ellipsis, and keep the formatting of the rest."""
    first, last = units(text.text[:start]), units(text.text[:end])
    shift = last - first - units(ELLIPSIS)
    entities = []
    for entity in text.entities:
        left, right = entity["offset"], entity["offset"] + entity["length"]
        if entity["type"] == "custom_emoji" and left < first < right:
            continue
        left = left if left < first else max(left, last) - shift
        right = min(right, first) if right <= last else right - shift
        if left < right:
            entities.append(entity | {"offset": left, "length": right - left})
    return Text(text.text[:start] + ELLIPSIS + text.text[end:], entities, text.buttons)
