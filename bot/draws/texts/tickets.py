"""A ticket in a giveaway, and what became of it."""

from bot.words.phrases import Form, Phrase

ENTERED = Phrase(
    "tickets.entered",
    "You are in, with ticket {ticket}. I will message you if you win.",
    Form.ANSWER,
)
ENTERED_UNREACHABLE = Phrase(
    "tickets.entered_unreachable",
    "You are in, with ticket {ticket}. I cannot message you unless you start the bot, so come "
    "back here after the draw: winners must collect their prize.",
    Form.ANSWER,
)
CARD = Phrase(
    "tickets.card",
    "You are in the draw for <b>{title}</b>, with ticket {ticket}. I will message you if you win.",
)
CHANCES = Phrase(
    "tickets.chances", "Your chances: {count}. With friends you can have up to {total}.", Form.LINE
)
OWN_LINK = Phrase("tickets.own_link", "Your link for friends:\n{link}", Form.ENTRY)
PRESS_AGAIN = Phrase(
    "tickets.press_again", "Press again for your link to invite friends.", Form.LINE
)
SHARED = Phrase("tickets.shared", "Enter the giveaway “{title}” with me!", Form.POPUP)
WITHDRAWN = Phrase(
    "tickets.withdrawn", "Ticket {ticket} is no longer in the draw for <b>{title}</b>.", Form.ANSWER
)
BEING_DRAWN = Phrase(
    "tickets.being_drawn",
    "<b>{title}</b> is still being drawn. Your ticket is {ticket}.",
    Form.ANSWER,
)
LOST = Phrase("tickets.lost", "Ticket {ticket} did not win in <b>{title}</b>.", Form.ANSWER)
RESERVE = Phrase(
    "tickets.reserve",
    "Ticket {ticket} did not win in <b>{title}</b>. You are reserve number {place}, in case a "
    "prize is passed on.",
    Form.ANSWER,
)
CONFIRM = Phrase(
    "tickets.confirm",
    "Your ticket {ticket} is next to win in <b>{title}</b>, but Telegram cannot confirm that you "
    "are in the required chats. Press the button by {time}, or the prize goes to a reserve.",
    can_be_reworded=False,
)
CONFIRMED = Phrase(
    "tickets.confirmed",
    "Thank you. I will message you as soon as ticket {ticket} has its prize.",
    Form.ANSWER,
)

# The organiser cannot reword why a ticket was passed over.
UNCONFIRMED = Phrase(
    "tickets.unconfirmed",
    "Ticket {ticket} was passed over in <b>{title}</b>: Telegram could not confirm your "
    "membership, and the time to open the bot ran out.",
    Form.ANSWER,
    can_be_reworded=False,
)
LEFT_CHAT = Phrase(
    "tickets.left_chat",
    "Ticket {ticket} was passed over in <b>{title}</b>: you were not in every required chat.",
    Form.ANSWER,
    can_be_reworded=False,
)
BANNED = Phrase(
    "tickets.banned",
    "Ticket {ticket} was passed over in <b>{title}</b>: the organiser barred you.",
    Form.ANSWER,
    can_be_reworded=False,
)
WON_RECENTLY = Phrase(
    "tickets.won_recently",
    "Ticket {ticket} was passed over in <b>{title}</b>: you won another giveaway recently.",
    Form.ANSWER,
    can_be_reworded=False,
)
UNCOLLECTED = Phrase(
    "tickets.uncollected",
    "Ticket {ticket} won in <b>{title}</b>, but the time to collect the prize ran out.",
    Form.ANSWER,
    can_be_reworded=False,
)
DECLINED = Phrase(
    "tickets.declined",
    "Ticket {ticket} won in <b>{title}</b>, and you declined the prize.",
    Form.ANSWER,
    can_be_reworded=False,
)
TAKEN_AWAY = Phrase(
    "tickets.taken_away",
    "Ticket {ticket} won in <b>{title}</b>, but the organiser took the prize away.",
    Form.ANSWER,
    can_be_reworded=False,
)

WITHDRAW_BUTTON = Phrase("tickets.withdraw_button", "Withdraw", Form.BUTTON)
CONFIRM_BUTTON = Phrase("tickets.confirm_button", "I am here", Form.BUTTON, can_be_reworded=False)
SHARE_BUTTON = Phrase("tickets.share_button", "Invite friends", Form.BUTTON)
