"""Finding a guest by what they say at the door."""

import re
import unicodedata
from functools import lru_cache

from django.utils import timezone

from pools.door.doors import Door, claims_at, is_for, pools_at
from pools.door.passes import claim_with
from pools.models import Claim

# On a phone, scrolling through more than this is slower than typing another letter.
MAX_SHOWN = 20
# A word of this length also matches across a space, since some names are written both ways.
JOINED_FROM = 5

# Keyboards differ in which of these they type: apostrophes, hyphens, and Arabic or Persian forms.
_VARIANTS = str.maketrans("-‐–يىےكةەھہٱ", "   یییکهههها", "'’‘ʼʻʹ′`´ـ")
# Unicode's name is all that says which letter a small capital, a boxed or a stroked letter is.
_STYLED = re.compile(r"(?:LATIN|REGIONAL).* (?:LETTER|CAPITAL|DOTLESS) ([A-Z])(?: WITH .*)?$")


def find_guests(door: Door, typed: str) -> list[Claim]:
    """Finds claims by a pass or by parts of a name. Returns one over `MAX_SHOWN` if there are more.

    Names are matched in Python, because neither database ignores both case and accents by itself.
    """
    if (passed := claim_with(typed)) and is_for(door, passed):
        return [passed]
    if not (words := _folded(typed).split()):
        return []
    now = timezone.now()
    # Of a person's options, those that are over come last, and the others by their starts.
    in_order = sorted(pools_at(door), key=lambda pool: (pool.is_over(now), pool.starts_at or now))
    turns = {pool.pk: turn for turn, pool in enumerate(in_order)}
    found: dict[tuple[str, int], tuple[int, bool, bool, int, str, int]] = {}
    claims = claims_at(door).filter(pool__in=turns).order_by("pk")
    for pk, pool, state, name, username, key in claims.values_list(
        "pk", "pool", "state", "holder__name", "holder__username", "holder__key"
    ):
        text = _folded(_known_as(name, username, key))
        joined = text.replace(" ", "")
        if all(word in (joined if len(word) >= JOINED_FROM else text) for word in words):
            # "Ann" must not be crowded out by "Joanna", nor a guest by those who have no seat.
            inside = sum(f" {word}" not in f" {text}" for word in words)
            # Someone who cancelled and came back is listed once, with their live claim.
            if (key, pool) not in found or found[key, pool][1]:
                has_ended, has_no_seat = state not in Claim.LIVE, state != Claim.State.GRANTED
                found[key, pool] = (inside, has_ended, has_no_seat, turns[pool], text, pk)
    ids = [pk for *_, pk in sorted(found.values())[: MAX_SHOWN + 1]]
    shown = Claim.objects.select_related("pool", "holder").in_bulk(ids)
    return [shown[pk] for pk in ids]


def _known_as(name: str, username: str, key: str) -> str:
    """A doorkeeper can search only for what the door page shows of a person."""
    handle = f"@{username}" if username else ""
    return f"{name} {handle}".strip() or key


def _folded(text: str) -> str:
    return "".join(map(_plain_letter, text))


@lru_cache(maxsize=4096)
def _plain_letter(letter: str) -> str:
    if styled := _STYLED.search(unicodedata.name(letter, "")):
        return styled[1].lower()
    if letter.isdecimal():
        return str(int(letter))
    # The case is folded after the decomposition, because a styled capital has no lower case.
    parts = unicodedata.normalize("NFKD", letter.translate(_VARIANTS)).casefold()
    # This drops accents, joiners and marks of direction.
    kept = (each for each in parts if unicodedata.category(each) not in ("Mn", "Cf"))
    return "".join(kept).translate(_VARIANTS)
