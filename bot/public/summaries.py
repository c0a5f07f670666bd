"""How a pool stands, as its public page says it. A kind of pool can put it in its own way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.utils import timezone

from bot.posts.layouts import availability
from bot.public import texts
from bot.words.voice import Voice
from pools.models import Pool


class Summary(NamedTuple):
    status: str
    # Each is a label with its number.
    figures: Sequence[tuple[str, str]] = ()
    # Each is a label with its address.
    links: Sequence[tuple[str, str]] = ()
    # Each is the places that get a prize, with its name.
    prizes: Sequence[tuple[str, str]] = ()


# By the name of a kind. A subject adds its own in its `hooks.py`.
SUMMARIES: dict[str, Callable[[Voice, Pool], Summary]] = {}


def summary_of(voice: Voice, pool: Pool) -> Summary:
    if own := SUMMARIES.get(pool.kind.name):
        return own(voice, pool)
    if pool.is_over(timezone.now()) and not pool.called_off_at:
        return Summary(voice.plain(texts.OVER))
    return Summary(voice.join([availability(voice, pool)]).text)
