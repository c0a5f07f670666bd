"""A claim for several seats."""

from bot.words.phrases import Form, Phrase

# Lines under a card.
SEATS = Phrase("parties.seats", "Seats: {count}", Form.LINE)
SEATS_NOW = Phrase("parties.seats_now", "The number of seats has changed to {count}.", Form.LINE)
TO_CHANGE = Phrase("parties.to_change", "For another number, press it below.", Form.LINE)
JOINED_LINE = Phrase(
    "parties.joined_line",
    "<b>{title}</b> has no room for your whole party. You are number {place} on its waitlist, "
    "and will hear from me if enough seats come free. A smaller party may get in before you.",
)
PRICE = Phrase("parties.price", "Price: {price} ⭐ a seat", Form.LINE)
SIZE_BUTTON = Phrase("parties.size_button", "{count} seat", Form.BUTTON, plural="{count} seats")

YOURS = Phrase(
    "parties.yours", "You have {count} seat.", Form.ANSWER, plural="You have {count} seats."
)
HELD = Phrase(
    "parties.held",
    "Seats held for you: {count}. Pay the invoice in our private chat to keep them.",
    Form.ANSWER,
)
WAITING = Phrase(
    "parties.waiting",
    "There is no room for a party of {count}. You are number {place} on the waitlist.",
    Form.ANSWER,
)
INVOICE = Phrase(
    "parties.invoice",
    "Seats: {count}. They are held for you for {duration}. By paying you accept the /terms. "
    "{description}",
    Form.INVOICE,
)
INVOICE_UNTIL = Phrase(
    "parties.invoice_until",
    "Seats: {count}. They are held for you until {time}. By paying you accept the /terms. "
    "{description}",
    Form.INVOICE,
)

HOW_MANY = Phrase(
    "parties.how_many",
    "How many seats do you want in <b>{title}</b>? You can ask for up to {count}.",
    Form.ANSWER,
)
HOW_MANY_PRICED = Phrase(
    "parties.how_many_priced",
    "How many seats do you want in <b>{title}</b>? You can ask for up to {count}, at {price} ⭐ "
    "each.",
    Form.ANSWER,
)
ONE_EACH = Phrase("parties.one_each", "In <b>{title}</b> it is one a person.", Form.ANSWER)
NO_ROOM = Phrase(
    "parties.no_room",
    "<b>{title}</b> has only {count} seat left.",
    Form.ANSWER,
    plural="<b>{title}</b> has only {count} seats left.",
)
NO_ROOM_TO_GROW = Phrase(
    "parties.no_room_to_grow",
    "<b>{title}</b> has no room for so many. Your number of seats stays at {count}.",
    Form.ANSWER,
)
OTHERS_WAIT = Phrase(
    "parties.others_wait",
    "Others are waiting for <b>{title}</b>, so your party cannot grow.",
    Form.ANSWER,
)
PRICED = Phrase(
    "parties.priced",
    "Seats in <b>{title}</b> are sold by invoice, so their number cannot be changed.",
    Form.ANSWER,
)
