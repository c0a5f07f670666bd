"""What people are told about the chats that a pool requires."""

from bot.words.phrases import Form, Phrase

NOT_MEMBER = Phrase(
    "refusals.not_member",
    "Join {chat} first, then try again. <b>{title}</b> is for its members. If you have asked to "
    "join, wait until you are let in.",
    Form.ANSWER,
)
JOIN_ALL = Phrase(
    "refusals.join_all",
    "To take part in <b>{title}</b>, join these first, then try again:\n\n{chat_list}\n\n"
    "If you have asked to join, wait until you are let in.",
)
JOIN_ALL_BRIEFLY = Phrase(
    "refusals.join_all_briefly",
    "Join {chats} first, then try again. If you have asked to join, wait until you are let in.",
    Form.POPUP,
    also=("title",),
)
UNSEEN = Phrase(
    "refusals.unseen",
    "I could not check your membership: Telegram does not find you in {chats}. Make sure that you "
    "have joined, then try again here.",
    Form.ANSWER,
    also=("title",),
)
UNSEEN_IN_PUBLIC = Phrase(
    "refusals.unseen_in_public",
    "I could not check your membership from here. Open the bot to try again.",
    Form.ANSWER,
    also=("title",),
)
KEPT = Phrase(
    "refusals.kept",
    "Telegram is slow to confirm your membership. Your request keeps its turn, and I will tell "
    "you how it ends.",
    Form.ANSWER,
)
KEPT_UNTOLD = Phrase(
    "refusals.kept_untold",
    "Telegram is slow to confirm your membership. Your request keeps its turn. Ask again in a "
    "minute to see how it ended.",
    Form.ANSWER,
)
NO_LONGER_KEPT = Phrase("refusals.no_longer_kept", "Your request is withdrawn.", Form.ANSWER)

UNNAMED_CHAT = Phrase("refusals.unnamed_chat", "the organiser's chat", Form.BUTTON)
JOIN_BUTTON = Phrase("refusals.join_button", "Join", Form.BUTTON)
JOIN_NAMED_BUTTON = Phrase("refusals.join_named_button", "Join {chat}", Form.BUTTON)

# The terms, in a post and on a ticket's card.
MEMBERS_OF = Phrase("terms.members_of", "For members of:", Form.LINE)
CHECKED_AGAIN = Phrase("terms.checked_again", "Membership is checked again at the draw.", Form.LINE)
NEEDS_USERNAME = Phrase("terms.username", "You need a Telegram username.", Form.LINE)
NEEDS_PREMIUM = Phrase("terms.premium", "You need Telegram Premium.", Form.LINE)
NEEDS_BOOST = Phrase("terms.boost", "You need to boost {chat}.", Form.LINE)
NEEDS_CHALLENGE = Phrase("terms.challenge", "The bot asks you one short question first.", Form.LINE)

NO_USERNAME = Phrase(
    "refusals.no_username",
    "<b>{title}</b> is for people who have a username. Choose one in Telegram's settings, then try "
    "again.",
    Form.ANSWER,
)
NO_PREMIUM = Phrase(
    "refusals.no_premium",
    "<b>{title}</b> is for people who have Telegram Premium. If you get it in Telegram's settings, "
    "try again.",
    Form.ANSWER,
)
NO_BOOST = Phrase(
    "refusals.no_boost",
    "Boost {chat} first, then try again. <b>{title}</b> is for its boosters. Boosting needs "
    "Telegram Premium.",
    Form.ANSWER,
)
BOOST_BUTTON = Phrase("refusals.boost_button", "Boost", Form.BUTTON)

CHALLENGE = Phrase(
    "challenge.question",
    "One question before <b>{title}</b>: which picture is shown twice? Press it below.",
)
CHALLENGE_WRONG = Phrase(
    "challenge.wrong", "That was not it. Which picture is shown twice here?", also=("title",)
)
CHALLENGE_WAIT = Phrase(
    "challenge.wait", "Too many wrong answers. Try again at {time}.", Form.ANSWER, also=("title",)
)
CHALLENGE_IN_PRIVATE = Phrase(
    "challenge.in_private",
    "Open the bot to answer one short question first.",
    Form.ANSWER,
    also=("title",),
)
