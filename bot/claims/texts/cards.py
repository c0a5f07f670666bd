"""A live claim, in its holder's private chat."""

from bot.words.phrases import Form, Phrase, general

WON = Phrase("cards.won", "You got it! A slot in <b>{title}</b> is yours.", also=("name",))
WON_CODE = Phrase(
    "cards.won_code",
    "You got it! A slot in <b>{title}</b> is yours.\n\nYour code: {code}",
    also=("name",),
)
PROMOTED = Phrase(
    "cards.promoted", "A slot in <b>{title}</b> came free, and it is yours.", also=("name",)
)
PROMOTED_CODE = Phrase(
    "cards.promoted_code",
    "A slot in <b>{title}</b> came free, and it is yours.\n\nYour code: {code}",
    also=("name",),
)
PAID = Phrase("cards.paid", "Payment received. A slot in <b>{title}</b> is yours.", also=("name",))
PAID_CODE = Phrase(
    "cards.paid_code",
    "Payment received. A slot in <b>{title}</b> is yours.\n\nYour code: {code}",
    also=("name",),
)
ALREADY = Phrase("cards.already", "A slot in <b>{title}</b> is already yours.", also=("name",))
ALREADY_CODE = Phrase(
    "cards.already_code",
    "A slot in <b>{title}</b> is already yours.\n\nYour code: {code}",
    also=("name",),
)
YOURS = Phrase("cards.yours", "You have a slot in <b>{title}</b>.", also=("name",))
YOURS_CODE = Phrase(
    "cards.yours_code", "You have a slot in <b>{title}</b>.\n\nYour code: {code}", also=("name",)
)
REPLACED_CODE = Phrase(
    "cards.replaced_code",
    "Your code for <b>{title}</b> has been replaced. Use this one from now on.\n\n"
    "Your code: {code}",
    also=("name",),
)

# Round a pool's own winning message.
OWN_WORDS_CODE = Phrase("cards.own_words_code", "{message}\n\nYour code: {code}")
OWN_WORDS_ALREADY = Phrase("cards.own_words_already", "This slot is already yours.\n\n{message}")

OFFER = Phrase(
    "cards.offer",
    "A slot in <b>{title}</b> came free, and you are next in line.\n"
    "Accept it within {duration}, or it goes to the next person.",
)
OFFER_UNTIL = Phrase(
    "cards.offer_until",
    "A slot in <b>{title}</b> came free, and you are next in line.\n"
    "Accept it by {time}, or it goes to the next person.",
)
PRICED_OFFER = Phrase(
    "cards.priced_offer",
    "A slot in <b>{title}</b> came free, and you are next in line.\n"
    "It costs {price} ⭐.\n"
    "Accept it within {duration}, or it goes to the next person.",
)
PRICED_OFFER_UNTIL = Phrase(
    "cards.priced_offer_until",
    "A slot in <b>{title}</b> came free, and you are next in line.\n"
    "It costs {price} ⭐.\n"
    "Accept it by {time}, or it goes to the next person.",
)
HELD = Phrase(
    "cards.held",
    "A slot in <b>{title}</b> is held for you. Pay its invoice of {price} ⭐ to keep it.",
)
HELD_UNTIL = Phrase(
    "cards.held_until",
    "A slot in <b>{title}</b> is held for you until {time}. Pay its invoice of {price} ⭐ to "
    "keep it.",
)
JOINED_LINE = Phrase(
    "cards.joined_line",
    "<b>{title}</b> is full. You are number {place} on its waitlist, and will hear from me if "
    "a slot comes free.",
)
BACK_IN_LINE = Phrase(
    "cards.back_in_line",
    "After a technical fault I had to take back the slot that was kept for you in <b>{title}</b>. "
    "You are number {place} on its waitlist.",
)
IN_LINE = Phrase("cards.in_line", "You are number {place} on the waitlist for <b>{title}</b>.")

GIVE_UP_QUESTION = Phrase(
    "cards.give_up_question",
    "Give up your slot in <b>{title}</b>? Someone else may take it at once.",
)
REFUND_QUESTION = Phrase(
    "cards.refund_question",
    "Give up your slot in <b>{title}</b> and get your {price} ⭐ back? Someone else may take "
    "it at once.",
)
WHICH_TO_CANCEL = general("cards.which_to_cancel", "Which one do you want to give up?")
NOTHING_TO_CANCEL = general(
    "cards.nothing_to_cancel",
    "You have nothing that can be cancelled. See what you have with /mine.",
)
NOTHING_YET = general(
    "cards.nothing_yet", "You have no slots at the moment. See what is on with /pools."
)
MORE_CLAIMS = general(
    "cards.more_claims", "These are your newest. A pool's link shows an older one."
)
POINTER = Phrase(
    "cards.pointer",
    "A message about <b>{title}</b> may not have reached you. Send /mine to see where you stand.",
)

COPY_BUTTON = Phrase("cards.copy_button", "Copy the code", Form.BUTTON)
CANCEL_BUTTON = Phrase("cards.cancel_button", "Cancel", Form.BUTTON)
REFUND_BUTTON = Phrase("cards.refund_button", "Cancel and refund", Form.BUTTON)
ACCEPT_BUTTON = Phrase("cards.accept_button", "Accept", Form.BUTTON)
DECLINE_BUTTON = Phrase("cards.decline_button", "Decline", Form.BUTTON)
INVOICE_BUTTON = Phrase("cards.invoice_button", "Send the invoice again", Form.BUTTON)
LEAVE_BUTTON = Phrase("cards.leave_button", "Leave the waitlist", Form.BUTTON)
GIVE_UP_BUTTON = Phrase("cards.give_up_button", "Yes, give it up", Form.BUTTON)
KEEP_BUTTON = Phrase("cards.keep_button", "No, keep it", Form.BUTTON)
WHICH_BUTTON = Phrase("cards.which_button", "Give up: {title}", Form.BUTTON)
CLAIM_BUTTON = Phrase("posts.claim_button", "Claim", Form.BUTTON)
PRICE = Phrase("posts.price", "Price: {price} ⭐", Form.LINE)
