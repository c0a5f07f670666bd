"""A giveaway's public page."""

from functools import partial

from bot.words.phrases import Form, Phrase

_text = partial(Phrase, form=Form.PAGE)

NOT_OPEN = _text("public.not_open", "Entries open at {time}.")
OPEN = _text("public.open", "Entries are open until {time}.")
CLOSED = _text("public.closed", "Entries are closed, and have yet to be sealed.")
SEALED = _text(
    "public.sealed", "The entries are sealed. The random number that decides is due at {time}."
)
DELAYED = _text(
    "public.delayed",
    "The draw is delayed: the random number has not reached us yet. Waiting cannot change it.",
)
AWARDING = _text("public.awarding", "The order is drawn, and prizes are being given out.")
DRAWN = _text("public.drawn", "The winners are drawn.")
NO_WINNERS = _text("public.no_winners", "The draw is over, and nobody holds a prize.")
CALLED_OFF = _text(
    "public.called_off", "The organiser called this giveaway off at {time}. Nobody keeps a prize."
)
TEST_BEACON = _text(
    "public.test_beacon",
    "This is a test, and proves nothing: its random number is not from drand and can be foreseen.",
)
RESTORED = _text(
    "public.restored",
    "This giveaway was restored from a backup at {time}. Compare it with what you saw before.",
)

ENTRIES = _text("public.entries", "Entries")
PRIZES = _text("public.prizes", "Prizes")
ENTER = _text("public.enter", "Enter in Telegram")
WINNERS = _text("public.winners", "Winning tickets")
PASSED_OVER = _text("public.passed_over", "Passed over")
MORE = _text("public.more", "The proof lists the rest.")

YOUR_TICKET = _text("public.your_ticket", "Your ticket number")
CHECK = _text("public.check", "Check")
UNKNOWN = _text("public.unknown", "There is no ticket with that number.")
WITHDRAWN = _text("public.withdrawn", "This ticket was withdrawn, and is not in the draw.")
ENTERED = _text("public.entered", "This ticket is in the draw.")
WON = _text("public.won", "This ticket won!")
RESERVE = _text("public.reserve", "This ticket has not won. It is reserve number {place}.")

LEFT_CHAT = _text("public.left_chat", "Not in a required chat")
BANNED = _text("public.banned", "Excluded by the organiser")
WON_RECENTLY = _text("public.won_recently", "Won another giveaway recently")
UNCOLLECTED = _text("public.uncollected", "Did not collect the prize in time")
DECLINED = _text("public.declined", "Declined the prize")
TAKEN_AWAY = _text("public.taken_away", "The organiser took the prize back")

HOW = _text("public.how", "How the draw works")
HOW_SEALED = _text(
    "public.how_sealed",
    "At the close, the list of tickets is sealed and its fingerprint is published. "
    "Adding or removing a ticket would change the fingerprint.",
)
HOW_RANDOM = _text(
    "public.how_random",
    "Only afterwards does drand, a public network of independent organisations, make the random "
    "number of the announced round. The organiser can neither choose nor foresee it.",
)
HOW_ORDERED = _text(
    "public.how_ordered",
    "That number shuffles the tickets, each with the same chance. The first ones win, and the "
    "others are reserves. Anyone can repeat this from the proof.",
)
LIMITS = _text(
    "public.limits",
    "This cannot prove that every ticket belongs to a real person, that a reason for passing "
    "someone over is true, or that a prize was handed over. The time of sealing is the "
    "organiser's word, unless you saw the fingerprint before the round was due.",
)
DIGEST = _text("public.digest", "Fingerprint of the tickets")
SEALED_AT = _text("public.sealed_at", "Sealed")
ROUND = _text("public.round", "Round")
RANDOMNESS = _text("public.randomness", "Random number")
DOWNLOAD = _text("public.download", "Download the proof")
TOO_MANY_REQUESTS = _text(
    "public.too_many_requests", "Too many requests came from your address. Try again in a minute."
)
