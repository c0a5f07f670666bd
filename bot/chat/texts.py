"""Greetings, help and the command menu."""

from bot.words.phrases import Form, general

WELCOME = general(
    "chat.welcome",
    "Hello, {name}! I hand out slots and run giveaways.\n\n"
    "See what is on with /pools, and what you have with /mine.",
)
WELCOME_BACK = general(
    "chat.welcome_back",
    "Welcome back. See what is on with /pools, and what you have with /mine.",
    also=("name",),
)
STOPPED = general(
    "chat.stopped",
    "You will get no more announcements, only news of your own slots. /start turns them back on.",
)
STOPPED_BESIDE = general(
    "chat.stopped_beside", "You will get no more announcements, only news of your own slots."
)
RESUBSCRIBE_BUTTON = general("chat.resubscribe_button", "Turn them back on", Form.BUTTON)
RESUBSCRIBED = general("chat.resubscribed", "You will get announcements again.", Form.ANSWER)
HELP = general(
    "chat.help",
    "/pools – what is on, with a button to claim or enter\n"
    "/mine – your slots, codes and tickets\n"
    "/pass – your pass for an event, as a QR code\n"
    "/cancel – give up a slot, or leave a waitlist or a giveaway\n"
    "/language – the language that I speak to you\n"
    "/stop – no more announcements\n"
    "/terms and /paysupport – about paying\n"
    "/privacy – what is stored about you",
)
NO_TERMS = general("chat.no_terms", "The organiser has not published any terms.")
NO_PAYSUPPORT = general(
    "chat.no_paysupport",
    "For help with a payment, contact the organiser. A payment that gets no slot is refunded "
    "automatically.",
)
NO_PRIVACY = general(
    "chat.no_privacy",
    "I store your Telegram id, name, username and language, your slots, tickets, answers and "
    "payments, and for a while the messages between us. The organiser can see them. Ask the "
    "organiser for a copy, or to erase your name and messages.",
)

WHICH_LANGUAGE = general("chat.which_language", "Which language should I speak?", Form.ANSWER)
# Each translation names its own language.
LANGUAGE_SET = general("chat.language_set", "I will speak English from now on.", Form.ANSWER)
LANGUAGE_FOLLOWS_APP = general(
    "chat.language_follows_app", "I will speak your app's language, if I know it.", Form.ANSWER
)
APP_LANGUAGE_BUTTON = general("chat.app_language_button", "Same as my app", Form.BUTTON)

MENU_POOLS = general("chat.menu_pools", "What is on", Form.MENU)
MENU_MINE = general("chat.menu_mine", "Your slots, codes and tickets", Form.MENU)
MENU_PASS = general("chat.menu_pass", "Your pass for an event", Form.MENU)
MENU_HELP = general("chat.menu_help", "How this works", Form.MENU)
MENU_LANGUAGE = general("chat.menu_language", "Language", Form.MENU)
MENU_STOP = general("chat.menu_stop", "No more announcements", Form.MENU)
MENU_TERMS = general("chat.menu_terms", "Terms of sale", Form.MENU)
MENU_PAYSUPPORT = general("chat.menu_paysupport", "Help with a payment", Form.MENU)
MENU_PRIVACY = general("chat.menu_privacy", "Privacy", Form.MENU)
