"""How a giveaway words its post, and its entry in /pools."""

from bot import buttondata
from bot.draws import posting
from bot.draws.texts import posts as giveaways
from bot.posts.layouts import Layout, Room
from bot.words.placeholders import PLACEHOLDERS
from bot.words.values import Html
from bot.words.voice import Button, Voice
from pools.draws import results
from pools.models import Pool


class GiveawayLayout(Layout):
    inviting = giveaways.ENTER_BUTTON

    def applies_to(self, pool: Pool) -> bool:
        return pool.is_draw

    def details(self, voice: Voice, pool: Pool, room: Room) -> Html:
        return posting.details(voice, pool)

    def details_to_come(self, voice: Voice, pool: Pool) -> list[Html]:
        if (draw := results.draw_of(pool)) and draw.round:
            return []
        longest = {name: PLACEHOLDERS[name].longest for name in ("round", "digest", "time")}
        seal = voice.line(giveaways.SEAL, **longest)
        return [Html(f"{posting.details(voice, pool).source}\n\n{seal.source}")]

    def buttons(self, voice: Voice, pool: Pool) -> list[Button]:
        return posting.buttons(voice, pool)

    def listed(self, voice: Voice, pool: Pool) -> tuple[Html, Button | None]:
        when = posting.availability(voice, pool)
        entry = voice.line(giveaways.LISTED, count=pool.capacity, availability=when)
        return entry, voice.button(giveaways.LISTED_BUTTON, buttondata.claim(pool.slug))
