"""Invoices, checkouts, and why a payment goes back."""

from bot.words.phrases import Form, Phrase, general

NOTHING_TO_PAY = Phrase(
    "payments.nothing_to_pay", "You already have this slot, so there is nothing to pay.", Form.POPUP
)
HOLD_ENDED = Phrase(
    "payments.hold_ended",
    "The hold on this slot has ended. Claim again to get a new invoice.",
    Form.POPUP,
)
NOT_YOUR_INVOICE = Phrase(
    "payments.not_your_invoice",
    "This invoice is not valid for you. Claim a slot to get your own.",
    Form.POPUP,
)

PAID_TWICE = Phrase(
    "payments.paid_twice",
    "You had already paid for <b>{title}</b>, so this payment was not needed.\n"
    "You get your {price} ⭐ back.",
)
ALREADY_GRANTED = Phrase(
    "payments.already_granted",
    "You already had a slot in <b>{title}</b>, so this payment was not needed.\n"
    "You get your {price} ⭐ back.",
)
WRONG_ORDER = Phrase(
    "payments.wrong_order",
    "That payment does not match its invoice.\nYou get your {price} ⭐ back.",
)
HOLD_CANCELLED = Phrase(
    "payments.hold_cancelled",
    "Your payment for <b>{title}</b> reached me after you had cancelled the hold.\n"
    "You get your {price} ⭐ back.",
)
HOLD_TAKEN_BACK = Phrase(
    "payments.hold_taken_back",
    "Your payment for <b>{title}</b> reached me after the organiser had released the hold.\n"
    "You get your {price} ⭐ back.",
)
PAID_THEN_CANCELLED = Phrase(
    "payments.paid_then_cancelled",
    "You had paid for <b>{title}</b> before you cancelled, but word of that has only now reached "
    "me.\nYou get your {price} ⭐ back.",
)
PAID_THEN_TAKEN_BACK = Phrase(
    "payments.paid_then_taken_back",
    "You had paid for <b>{title}</b> before the organiser released the hold, but word of that has "
    "only now reached me.\nYou get your {price} ⭐ back.",
)
HOLD_REFUNDED = Phrase(
    "payments.hold_refunded",
    "An earlier payment for <b>{title}</b> was refunded, which ended the hold.\n"
    "You get these {price} ⭐ back too.",
)
CALLED_OFF = Phrase(
    "payments.called_off",
    "Your payment cannot be taken, because <b>{title}</b> has been called off.\n"
    "You get your {price} ⭐ back.",
)
BANNED = Phrase(
    "payments.banned",
    "Your payment for <b>{title}</b> cannot be taken, because the organiser has barred you "
    "from taking part.\n"
    "You get your {price} ⭐ back.",
)
HAD_CODE = Phrase(
    "payments.had_code",
    "You have already had a code from <b>{title}</b>, and it is one a person.\n"
    "You get your {price} ⭐ back.",
)
PARTY_CHANGED = Phrase(
    "payments.party_changed",
    "That invoice was for another number of seats in <b>{title}</b>.\n"
    "You get your {price} ⭐ back.",
)
PRICE_CHANGED = Phrase(
    "payments.price_changed",
    "That invoice was for an earlier price of <b>{title}</b>.\nYou get your {price} ⭐ back.",
)
PAUSED = Phrase(
    "payments.paused",
    "Your payment reached me after the hold had ended, and <b>{title}</b> is paused.\n"
    "You get your {price} ⭐ back.",
)
NOT_OPEN = Phrase(
    "payments.not_open",
    "Your payment reached me after the hold had ended, and <b>{title}</b> is not open.\n"
    "You get your {price} ⭐ back.",
)
TOO_LATE = Phrase(
    "payments.too_late",
    "Your payment for <b>{title}</b> reached me after the hold had ended, and no slot is free "
    "for you.\n"
    "You get your {price} ⭐ back.",
)
POOL_UNKNOWN = general(
    "payments.pool_unknown",
    "I no longer have a record of what that payment was for.\nYou get your {price} ⭐ back.",
)
AT_LIMIT = Phrase(
    "payments.at_limit",
    "Your payment for <b>{title}</b> reached me after the hold had ended and you had chosen "
    "another option.\nYou get your {price} ⭐ back.",
)
NEEDS_SLOT = Phrase(
    "payments.needs_slot",
    "You no longer have the slot that <b>{title}</b> needs.\nYou get your {price} ⭐ back.",
)
NEW_PRICE = Phrase(
    "payments.new_price",
    "The price of <b>{title}</b> has changed since you were offered a slot. "
    "If you accept, you now pay {price} ⭐.",
)
NEW_OUTSIDE_PRICE = Phrase(
    "payments.new_outside_price",
    "The price of <b>{title}</b> has changed since you were offered a slot. "
    "Each seat now costs {amount}.",
)
NOW_FREE = Phrase(
    "payments.now_free",
    "<b>{title}</b> is now free of charge. If you accept your offer, you pay nothing.",
)
