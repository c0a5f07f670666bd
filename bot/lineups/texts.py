"""A lineup's card, its limit, and switching."""

from bot.words.phrases import Form, Phrase, general

LIMIT = general(
    "lineups.limit",
    "You can have {count} of these.",
    Form.LINE,
    plural="You can have up to {count} of these.",
)
WEEKLY_LIMIT = general(
    "lineups.weekly_limit",
    "You can have {count} of these a week.",
    Form.LINE,
    plural="You can have up to {count} of these a week.",
)
NEEDS = general("lineups.needs", "You need a slot in <b>{other}</b> first.", Form.LINE)
YOURS = general("lineups.yours", "You have: {other}", Form.ENTRY)
PICK_A_DAY = general("lineups.pick_a_day", "Pick a day.", Form.LINE)
NOTHING_ON = general("lineups.nothing_on", "Nothing is on offer at the moment.", Form.LINE)
LISTED = general(
    "lineups.listed",
    "<b>{lineup}</b>\n{count} option",
    Form.ENTRY,
    plural="<b>{lineup}</b>\n{count} options",
)
EARLIER_BUTTON = general("lineups.earlier_button", "Previous", Form.BUTTON)
LATER_BUTTON = general("lineups.later_button", "More", Form.BUTTON)
DAYS_BUTTON = general("lineups.days_button", "Other days", Form.BUTTON)

NEEDS_SLOT = Phrase(
    "lineups.needs_slot", "For <b>{title}</b> you first need a slot in <b>{other}</b>.", Form.ANSWER
)
GO_BUTTON = Phrase("lineups.go_button", "Get {other}", Form.BUTTON)
AT_LIMIT = Phrase(
    "lineups.at_limit", "You already have <b>{other}</b>, and that is the limit.", Form.ANSWER
)
CODE_SEEN = Phrase(
    "lineups.code_seen",
    "You already have <b>{other}</b>. You cannot switch, because its code has been shown.",
    Form.ANSWER,
)
PASS_USED = Phrase(
    "lineups.pass_used",
    "You already have <b>{other}</b>. You cannot switch, because your pass has been used.",
    Form.ANSWER,
)
TOO_LATE = Phrase(
    "lineups.too_late",
    "You already have <b>{other}</b>, and it is too late to switch.",
    Form.ANSWER,
)
PRICES_DIFFER = Phrase(
    "lineups.prices_differ",
    "You already have <b>{other}</b>. You cannot switch, because the prices differ.",
    Form.ANSWER,
)
NO_ROOM = Phrase(
    "lineups.no_room",
    "<b>{title}</b> has no room for you, so you keep what you have.",
    Form.ANSWER,
)
IN_PRIVATE = Phrase(
    "lineups.in_private",
    "You already have <b>{other}</b>. To switch, open our private chat.",
    Form.ANSWER,
)
QUESTION = Phrase(
    "lineups.question",
    "You already have <b>{other}</b>, and that is the limit. Switch to <b>{title}</b>?",
)
SWITCH_BUTTON = Phrase("lineups.switch_button", "Switch from {other}", Form.BUTTON)
KEEP_BUTTON = Phrase("lineups.keep_button", "Keep what I have", Form.BUTTON)
OFFERED_INSTEAD = Phrase(
    "lineups.offered_instead",
    "You already have <b>{other}</b>, so this would be a switch. I will ask before I make it.",
    Form.ENTRY,
)
WAITING_TO_SWITCH = Phrase(
    "lineups.waiting_to_switch",
    "You keep <b>{other}</b> meanwhile. When your turn comes, you can switch.",
    Form.ENTRY,
)
ENDS_TOO = Phrase(
    "lineups.ends_too", "Without <b>{title}</b> you also lose: <b>{other}</b>.", Form.ENTRY
)
