"""How an event's time and place stand in its post, and in /pools."""

from bot.events import texts
from bot.events.details import details, shown_start
from bot.posts.layouts import Layout, Room, availability
from bot.words.phrases import Phrase
from bot.words.values import Html
from bot.words.voice import Voice
from pools.models import Pool


class EventLayout(Layout):
    def applies_to(self, pool: Pool) -> bool:
        """A drop that has only a place, or a last time to cancel, shows that too."""
        return not pool.is_draw and bool(pool.is_event or pool.place or pool.cancel_until)

    def details(self, voice: Voice, pool: Pool, room: Room) -> Html:
        """They share the count's placeholder, so that no wording of the post can lack them."""
        parts = (details(voice, pool), availability(voice, pool))
        return Html("\n\n".join(part.source for part in parts if part.source))

    def collecting(self, pool: Pool) -> Phrase:
        return texts.SEAT_BUTTON if pool.is_event else super().collecting(pool)

    def in_brief(self, voice: Voice, pool: Pool) -> Html:
        state = availability(voice, pool)
        if not pool.starts_at:
            return state
        start = voice.show("time", {"time": shown_start(voice, pool, pool.starts_at)})
        return Html(f"{start}\n{state.source}")
