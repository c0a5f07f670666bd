"""A giveaway as the public sees it: its post, and its place in /pools."""

from bot.words.phrases import Form, Phrase

PRIZES = Phrase(
    "giveaways.prizes", "Giveaway of {count} prize", Form.LINE, plural="Giveaway of {count} prizes"
)
ENTRIES = Phrase("giveaways.entries", "Entries: {count}", Form.LINE)
OPENS = Phrase("giveaways.opens", "Opens at {time}", Form.LINE)
CLOSES = Phrase("giveaways.closes", "Enter by {time}", Form.LINE)
NO_RECENT_WINNERS = Phrase(
    "giveaways.no_recent_winners",
    "Whoever won another giveaway within {duration} cannot win.",
    Form.LINE,
)
INVITES = Phrase(
    "giveaways.invites",
    "Each friend whom you invite adds a chance, up to {count} more.",
    Form.LINE,
    plural="Each friend whom you invite adds a chance, up to {count} more.",
)
NAMES_SHOWN = Phrase("giveaways.names_shown", "Winners' names will be published.", Form.LINE)
COLLECT = Phrase(
    "giveaways.collect", "Winners collect their prizes here after the draw.", Form.LINE
)
COLLECT_WITHIN = Phrase(
    "giveaways.collect_within", "Winners have {duration} to collect their prizes here.", Form.LINE
)
CONFIRM_RULE = Phrase(
    "giveaways.confirm_rule",
    "A winner whose membership Telegram cannot confirm has {duration} to open the bot.",
    Form.ENTRY,
    can_be_reworded=False,
)

UNDER_WAY = Phrase("giveaways.under_way", "Entries are closed. The draw is under way.", Form.LINE)
DELAYED = Phrase(
    "giveaways.delayed", "Entries are closed. The draw is delayed; tickets stay valid.", Form.LINE
)
PAUSED = Phrase(
    "giveaways.paused",
    "The organiser has paused the draw. Anyone who has won can collect.",
    Form.LINE,
    can_be_reworded=False,
)
MORE_TO_COME = Phrase("giveaways.more_to_come", "More winners will follow.", Form.LINE)
CONFIRM_BY = Phrase(
    "giveaways.confirm_by",
    "Ticket {ticket}: open the bot by {time} to win.",
    Form.ENTRY,
    can_be_reworded=False,
)
SEAL = Phrase(
    "giveaways.seal",
    "Deciding round of the drand beacon: {round}, at {time}\nFingerprint of the tickets: {digest}",
    Form.ENTRY,
    can_be_reworded=False,
)
WINNERS = Phrase("giveaways.winners", "<b>Winning tickets</b>", Form.LINE)
MORE_WINNERS = Phrase(
    "giveaways.more_winners", "… and {count} more", Form.LINE, plural="… and {count} more"
)
NO_WINNERS = Phrase("giveaways.no_winners", "The draw is over, with no winner.", Form.LINE)

ENTER_BUTTON = Phrase("giveaways.enter_button", "Enter", Form.BUTTON)
RESULT_BUTTON = Phrase("giveaways.result_button", "Did I win? Collect here", Form.BUTTON)
PROOF_BUTTON = Phrase("giveaways.proof_button", "Check the draw", Form.BUTTON)

LISTED = Phrase(
    "giveaways.listed",
    "<b>{title}</b>\nGiveaway of {count} prize\n{availability}",
    Form.ENTRY,
    plural="<b>{title}</b>\nGiveaway of {count} prizes\n{availability}",
)
LISTED_BUTTON = Phrase("giveaways.listed_button", "Enter: {title}", Form.BUTTON)
