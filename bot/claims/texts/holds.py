"""Holds that wait for answers, for a payment outside Telegram, or for a backend's word."""

from bot.words.phrases import Form, Phrase

# By `Claim.awaits`.
HELD_FOR = {
    "answers": Phrase(
        "holds.for_answers",
        "A slot in <b>{title}</b> is held for you. It is yours once you have answered.",
    ),
    "payment": Phrase(
        "holds.for_payment", "A slot in <b>{title}</b> is held for you. To keep it, pay {amount}."
    ),
    "confirmation": Phrase(
        "holds.for_confirmation",
        "A slot in <b>{title}</b> is held for you. It is yours once the organiser confirms it.",
    ),
}
IN_BRIEF = Phrase(
    "holds.in_brief", "A slot is held for you. Our private chat says how to keep it.", Form.ANSWER
)
OUTDATED = Phrase(
    "holds.outdated",
    "That button is out of date. A slot in {title} is held for you: see /mine.",
    Form.POPUP,
)
REFERENCE = Phrase(
    "holds.reference",
    "Give this reference with your payment: {reference}\n\n"
    "I will tell you when the organiser has seen it arrive.",
)
PAY_BUTTON = Phrase("holds.pay_button", "Pay", Form.BUTTON)
UNTIL = Phrase("holds.until", "It is held until {time}.", Form.LINE)
WITHIN = Phrase("holds.within", "It is held for {duration}.", Form.LINE)
REMINDER = Phrase("holds.reminder", "A reminder: your payment has not been noted yet.", Form.LINE)

UNANSWERED = Phrase(
    "holds.unanswered",
    "The hold on your slot in <b>{title}</b> has lapsed: your answers did not come in time.",
)
UNPAID = Phrase(
    "holds.unpaid",
    "The hold on your slot in <b>{title}</b> has lapsed: no payment was noted in time. If you "
    "did pay, you get a slot if one is free, and otherwise the organiser owes you the money.",
)
UNCONFIRMED = Phrase(
    "holds.unconfirmed", "The hold on your slot in <b>{title}</b> has lapsed: it was not confirmed."
)

PRICE = Phrase("holds.price", "Price: {amount}", Form.LINE)
PRICE_A_SEAT = Phrase("holds.price_a_seat", "Price: {amount} a seat", Form.LINE)
AT_THE_DOOR = Phrase("holds.at_the_door", "You pay at the door.", Form.LINE)
DUE = Phrase("holds.due", "To pay at the door: {amount}", Form.LINE)
HOW_MANY = Phrase(
    "holds.how_many",
    "How many seats would you like in <b>{title}</b>? Each costs {amount}.",
    Form.ANSWER,
)
WILL_BE_REPAID = Phrase(
    "holds.will_be_repaid",
    "The organiser will owe you the {amount} that you paid. I cannot return it myself.",
)
OWED = Phrase(
    "holds.owed",
    "The organiser owes you the {amount} that you paid. I cannot return it myself: if it does "
    "not come, see /paysupport.",
)
PAID_TOO_LATE = Phrase(
    "holds.paid_too_late", "Your payment for <b>{title}</b> came when I had no slot for you."
)
PAID_TWICE = Phrase("holds.paid_twice", "You have paid for <b>{title}</b> twice. Your slot stays.")
REPAID = Phrase(
    "holds.repaid", "The organiser of <b>{title}</b> says that {amount} is repaid to you."
)
