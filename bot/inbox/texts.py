"""For someone whose press or checkout failed, once an operator has run it again."""

from bot.words.phrases import Phrase

PRESS = Phrase(
    "late.press",
    "Sorry, a button that you pressed earlier did not work at the time. It has now gone through.\n"
    "{answer}",
)
CHECKOUT = Phrase(
    "late.checkout",
    "Sorry, a payment that you began earlier failed on my side. You were not charged for that "
    "try. See /mine for what you have now.",
)
