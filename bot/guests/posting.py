"""The list at the end of a group's post. It takes the room that the post leaves."""

from django.db.models import F, Q

from bot.guests import texts as words
from bot.guests.names import block, guests_of, plain_name, seats_of, stacked, with_party
from bot.telegram.markup import MAX_ENTITIES, Text, units
from bot.words.voice import Voice
from pools.models import Pool

# More would push the post's button off a phone's screen.
MAX_NAMES = 50


def with_guests(post: Text, pool: Pool, limit: int) -> Text:
    """Where not even the heading fits, the post stays as it is."""
    # A giveaway names its winners only if its entrants were told so, which is another setting.
    if pool.called_off_at or pool.is_draw:
        return post
    voice, guests = Voice(pool.post_language, pool), guests_of(pool)
    total = seats_of(guests)
    heading = voice.message(words.COMING, count=total) if total else voice.message(words.NOBODY_YET)
    # Someone who was erased stays unnamed for the slots that they had then, even if they return.
    never_erased = Q(holder__erased_at=None) | Q(holder__erased_at__lt=F("claimed_at"))
    named = [
        (with_party(name, claim), claim.party)
        for claim in guests.filter(never_erased).exclude(holder__name="")[:MAX_NAMES]
        if (name := plain_name(claim.holder.name))
    ]
    for count in range(len(named), -1, -1):
        parts = [post, Text(), heading]
        if shown := named[:count]:
            parts.append(block([line for line, _ in shown]))
            if (more := total - sum(seats for _, seats in shown)) > 0:
                parts.append(voice.message(words.MORE, count=more))
        whole = stacked(parts)
        if units(whole.text) <= limit and len(whole.entities) <= MAX_ENTITIES:
            return whole
    return post
