"""Greetings, help and the command menu."""

from bot.words.phrases import Form, Phrase

WELCOME = Phrase(
    "chat.welcome",
    "Hello, {name}! I hand out slots: first come, first served, one a person.\n\n"
    "See what is on with /pools, and what you have with /mine.",
)
WELCOME_BACK = Phrase(
    "chat.welcome_back",
    "Welcome back. See what is on with /pools, and what you have with /mine.",
    also=("name",),
)
STOPPED = Phrase(
    "chat.stopped",
    "You will get no more announcements, only news of your own slots. /start turns them back on.",
)
PRIVATE_ONLY = Phrase("chat.private_only", "Ask me that in our private chat.", Form.ANSWER)
HELP = Phrase(
    "chat.help",
    "/pools – what is on, with a button to claim\n"
    "/mine – your slots and codes\n"
    "/cancel – give up a slot, or leave a waitlist\n"
    "/stop – no more announcements\n"
    "/terms and /paysupport – about paying",
)
NO_TERMS = Phrase("chat.no_terms", "The organiser has not published any terms.")
NO_PAYSUPPORT = Phrase(
    "chat.no_paysupport",
    "For help with a payment, contact the organiser. A payment that gets no slot is refunded "
    "automatically.",
)

MENU_POOLS = Phrase("chat.menu_pools", "What is on", Form.MENU)
MENU_MINE = Phrase("chat.menu_mine", "Your slots and codes", Form.MENU)
MENU_HELP = Phrase("chat.menu_help", "How this works", Form.MENU)
MENU_STOP = Phrase("chat.menu_stop", "No more announcements", Form.MENU)
MENU_TERMS = Phrase("chat.menu_terms", "Terms of sale", Form.MENU)
MENU_PAYSUPPORT = Phrase("chat.menu_paysupport", "Help with a payment", Form.MENU)
