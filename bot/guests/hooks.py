from bot.claims.parties import post_buttons
from bot.guests.posting import with_guests
from bot.posts import layouts
from bot.posts.draw_layout import GiveawayLayout
from bot.posts.event_layout import EventLayout

layouts.GUEST_LISTS.append(with_guests)
layouts.EXTRA_BUTTONS.append(post_buttons)
layouts.register(GiveawayLayout())
layouts.register(EventLayout())
