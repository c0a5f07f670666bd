"""A giveaway's public page."""

from functools import partial

from bot.words.phrases import Form, Phrase

# The page is evidence about the organiser, who therefore cannot change what it says of the draw.
_fixed = partial(Phrase, form=Form.PAGE, can_be_reworded=False)
_text = partial(Phrase, form=Form.PAGE)

NOT_OPEN = _text("public.not_open", "Entries open at {time}.")
OPEN = _text("public.open", "Entries are open until {time}.")
CLOSED = _fixed("public.closed", "Entries are closed, and have yet to be sealed.")
SEALED = _fixed(
    "public.sealed", "The entries are sealed. The random number that decides is due at {time}."
)
DELAYED = _fixed(
    "public.delayed",
    "The draw is delayed: the random number has not reached us yet. Waiting cannot change it.",
)
AWARDING = _fixed("public.awarding", "The order is drawn, and prizes are being given out.")
DRAWN = _fixed("public.drawn", "The winners are drawn.")
NO_WINNERS = _fixed("public.no_winners", "The draw is over, and nobody holds a prize.")
CALLED_OFF = _fixed(
    "public.called_off", "The organiser called this giveaway off at {time}. Nobody keeps a prize."
)
PAUSED = _fixed(
    "public.paused",
    "The organiser has paused this giveaway, so no further ticket wins until it is resumed. "
    "Those who have won can still collect, and their time runs on.",
)
UNFILLED = _fixed(
    "public.unfilled", "Prizes that have no winner, because the organiser has none left: {count}"
)
CONFIRM = _fixed(
    "public.confirm",
    "Telegram cannot confirm that the holder of ticket {ticket} is in the required chats. They "
    "win if they open the bot by {time}.",
)
TEST_BEACON = _fixed(
    "public.test_beacon",
    "This is a test, and proves nothing: its random number is not from drand and can be foreseen.",
)
RESTORED = _fixed(
    "public.restored",
    "This giveaway was restored from a backup at {time}. Compare it with what you saw before.",
)

ENTRIES = _fixed("public.entries", "Entries")
PRIZES = _fixed("public.prizes", "Prizes")
ENTER = _text("public.enter", "Enter in Telegram")
WINNERS = _fixed("public.winners", "Winning tickets")
COLLECT = _text("public.collect", "Winners: collect in Telegram")
ABOUT = _text("public.about", "Follow and check the draw")
NEXT = _fixed("public.next", "First in the drawn order, but without a prize")
UNCHECKED = _fixed("public.unchecked", "membership not confirmed")
PRIZE = _fixed("public.prize", "Place {place}: {prize}")
PASSED_OVER = _fixed("public.passed_over", "Passed over")
MORE = _fixed("public.more", "The proof lists the rest.")

YOUR_TICKET = _text("public.your_ticket", "Your ticket number")
CHECK = _text("public.check", "Check")
UNKNOWN = _fixed("public.unknown", "There is no ticket with that number.")
WITHDRAWN = _fixed("public.withdrawn", "This ticket was withdrawn, and is not in the draw.")
ENTERED = _fixed("public.entered", "This ticket is in the draw.")
TICKET_CALLED_OFF = _fixed("public.ticket_called_off", "Called off")
WON = _fixed("public.won", "This ticket won!")
CHANCES = _fixed("public.chances", "Its chances: {count}")
RESERVE = _fixed("public.reserve", "This ticket has not won. It is reserve number {place}.")

LEFT_CHAT = _fixed("public.left_chat", "Not in a required chat")
BANNED = _fixed("public.banned", "Excluded by the organiser")
WON_RECENTLY = _fixed("public.won_recently", "Won another giveaway recently")
UNCOLLECTED = _fixed("public.uncollected", "Did not collect the prize in time")
DECLINED = _fixed("public.declined", "Declined the prize")
TAKEN_AWAY = _fixed("public.taken_away", "The organiser took the prize back")
UNCONFIRMED = _fixed(
    "public.unconfirmed", "Telegram could not confirm them, and they did not open the bot in time"
)
UNTOLD = _fixed("public.untold", "no message had reached them")

INTERVENTIONS = _fixed("public.interventions", "What the organiser did after the seal")
DID_PAUSE = _fixed("public.did_pause", "Paused the giveaway")
DID_RESUME = _fixed("public.did_resume", "Resumed the giveaway")
DID_CALL_OFF = _fixed("public.did_call_off", "Called the giveaway off")
DID_DROP_CHATS = _fixed("public.did_drop_chats", "Dropped required chats: {count}")
DID_ADD_CODES = _fixed("public.did_add_codes", "Added prizes to the stock: {count}")
DID_REMOVE_CODES = _fixed("public.did_remove_codes", "Took prizes out of the stock: {count}")
DID_COLLECT = _fixed("public.did_collect", "Accepted the prize on behalf of ticket {ticket}")
DID_STOP_NEWS = _fixed(
    "public.did_stop_news", "Stopped the message to ticket {ticket}, whose time then ran out"
)
DID_ADD_RULE = _fixed(
    "public.did_add_rule", "Installed a newer version, which added the rule about opening the bot"
)

HOW = _fixed("public.how", "How the draw works")
HOW_SEALED = _fixed(
    "public.how_sealed",
    "At the close, the list of tickets is sealed and its fingerprint is published. "
    "Adding or removing a ticket would change the fingerprint.",
)
HOW_RANDOM = _fixed(
    "public.how_random",
    "Only afterwards does drand, a public network of independent organisations, make the random "
    "number of the announced round. The organiser can neither choose nor foresee it.",
)
HOW_ORDERED = _fixed(
    "public.how_ordered",
    "That number shuffles the tickets, each with the same chance. The first ones win, and the "
    "others are reserves. Anyone can repeat this from the proof.",
)
HOW_INVITED = _fixed(
    "public.how_invited",
    "Each friend who entered by an entrant's link, and is in the draw at the seal, gives that "
    "ticket another chance. Extra chances for one ticket, at most: {count}. Nobody wins twice. The "
    "proof has every ticket's chances, but cannot show that the friends are real.",
)
HOW_RANKED = _fixed(
    "public.how_ranked",
    "The first tickets take the prizes, best first. One that is passed over hands its own prize to "
    "the next reserve, and no other winner's prize changes.",
)
HOW_ORDERED_UNEVENLY = _fixed(
    "public.how_ordered_unevenly",
    "That number shuffles the tickets, each according to its chances. The first ones win, and the "
    "others are reserves. Anyone can repeat this from the proof.",
)
HOW_CONFIRMED = _fixed(
    "public.how_confirmed",
    "A winner must still be in the required chats. If Telegram cannot say so of one person, they "
    "have {duration} to open the bot. If they do they win, and otherwise the next reserve does.",
)
LIMITS = _fixed(
    "public.limits",
    "This cannot prove that every ticket belongs to a real person, that a reason for passing "
    "someone over is true, or that a prize was handed over. The time of sealing is the "
    "organiser's word, unless you saw the fingerprint before the round was due.",
)
DIGEST = _fixed("public.digest", "Fingerprint of the tickets")
SEALED_AT = _fixed("public.sealed_at", "Sealed")
DRAWN_AT = _fixed("public.drawn_at", "Prizes given out")
ROUND = _fixed("public.round", "Round")
RANDOMNESS = _fixed("public.randomness", "Random number")
DOWNLOAD = _fixed("public.download", "Download the proof")
