"""How a claim ended. A refund is worded so as to be true both before and after it is made."""

from bot.words.phrases import Form, Phrase

OFFER_LAPSED = Phrase("endings.offer_lapsed", "The offer of a slot in <b>{title}</b> has lapsed.")
HOLD_LAPSED = Phrase(
    "endings.hold_lapsed",
    "The hold on your slot in <b>{title}</b> has lapsed: no payment reached me in time. If "
    "you did pay, you get the slot or your Stars back.",
)
CANCELLED = Phrase("endings.cancelled", "Cancelled. You no longer have a slot in <b>{title}</b>.")
CANCELLED_REFUND = Phrase(
    "endings.cancelled_refund",
    "Cancelled. You no longer have a slot in <b>{title}</b>.\nYou get your {price} ⭐ back.",
)
DECLINED = Phrase("endings.declined", "You declined the slot in <b>{title}</b>.")
LEFT = Phrase("endings.left", "You left the waitlist for <b>{title}</b>.")
REFUNDED = Phrase(
    "endings.refunded",
    "Your payment for <b>{title}</b> was refunded, so the slot has been released.",
)
CALLED_OFF = Phrase("endings.called_off", "<b>{title}</b> has been called off.")
CALLED_OFF_REFUND = Phrase(
    "endings.called_off_refund",
    "<b>{title}</b> has been called off.\nYou get your {price} ⭐ back.",
)
BANNED = Phrase(
    "endings.banned",
    "The organiser has barred you from taking part, so you have lost your place in <b>{title}</b>.",
)
RELEASED = Phrase("endings.released", "The organiser has released your place in <b>{title}</b>.")
RELEASED_REFUND = Phrase(
    "endings.released_refund",
    "The organiser has released your place in <b>{title}</b>.\nYou get your {price} ⭐ back.",
)
RESTORED = Phrase(
    "endings.restored",
    "After a technical fault I had to take back the slot that was kept for you in <b>{title}</b>.",
)

AGAIN_BUTTON = Phrase("endings.again_button", "Claim again", Form.BUTTON)
LINE_ENDED = Phrase(
    "events.line_ended",
    "The waitlist for <b>{title}</b> has ended. Sorry, no slot came free for you.",
)
SWITCHED = Phrase("endings.switched", "You have switched, so <b>{title}</b> is no longer yours.")
NEEDED_ENDED = Phrase(
    "endings.needed_ended",
    "You no longer have the slot that <b>{title}</b> needs, so your place there has ended too.",
)
NEEDED_ENDED_REFUND = Phrase(
    "endings.needed_ended_refund",
    "You no longer have the slot that <b>{title}</b> needs, so your place there has ended too.\n"
    "You get your {price} ⭐ back.",
)
