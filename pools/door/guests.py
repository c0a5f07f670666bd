"""Finding a guest by what they say at the door."""

import unicodedata

from pools.door.passes import claim_with
from pools.models import Claim, Pool

# More than this on a phone is slower than typing another letter.
MAX_SHOWN = 20
# Unicode knows no accent on these, though people type them as if it did.
_STROKED = str.maketrans("łøđı", "lodi")


def find_guests(pool: Pool, typed: str) -> list[Claim]:
    """Live claims, by a pass or by parts of a name. One more than `MAX_SHOWN` if there are more.

    Matched here, since neither database ignores both case and accents as it comes.
    """
    if (passed := claim_with(typed)) and passed.pool_id == pool.pk:
        return [passed]
    if not (words := _folded(typed).split()):
        return []
    live = pool.claims.filter(state__in=Claim.LIVE)
    found = []
    for pk, state, *names in live.values_list(
        "pk", "state", "holder__name", "holder__username", "holder__key"
    ):
        text = _folded(_known_as(*names))
        if all(word in text for word in words):
            # "Ann" must not be crowded out by "Joanna", nor a guest by the waitlist.
            inside = sum(f" {word}" not in f" {text}" for word in words)
            found.append((inside, state != Claim.State.GRANTED, text, pk))
    ids = [pk for *_, pk in sorted(found)[: MAX_SHOWN + 1]]
    claims = Claim.objects.select_related("pool", "holder").in_bulk(ids)
    return [claims[pk] for pk in ids]


def _known_as(name: str, username: str, key: str) -> str:
    """Only what the door shows of them."""
    handle = f"@{username}" if username else ""
    return f"{name} {handle}".strip() or key


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("’", "'").casefold())
    # Accents, and marks of direction.
    kept = (each for each in letters if unicodedata.category(each) not in ("Mn", "Cf"))
    return "".join(kept).translate(_STROKED)
