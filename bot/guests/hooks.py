from bot.guests.posting import with_guests
from bot.posts import layouts

layouts.GUEST_LISTS.append(with_guests)
