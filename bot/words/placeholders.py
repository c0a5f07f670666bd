"""What each placeholder stands for, with a usual value to preview and the longest to check."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.words.phrases import Form
from bot.words.values import Code, Html, Value

_LINK = "https://t.me/ExampleBot?start=spring"


class Placeholder(NamedTuple):
    meaning: str
    usual: Value
    longest: Value
    # Without it the message would be of no use, so no wording may leave it out.
    essential: bool = False


PLACEHOLDERS = {
    "title": Placeholder("The pool's title", "Spring meetup", "😀" * 100),
    "description": Placeholder("The pool's description", "Talks, then pizza.", "D" * 1000),
    "name": Placeholder("The person's name", "Mia", "N" * 200),
    "code": Placeholder("Their code", Code("K7-42QX"), Code("C" * 256), essential=True),
    "door_pass": Placeholder(
        "Their pass for the door", Code("P17-7K3M-Q9TD-2XWA-HB4R"), Code("P" * 39), essential=True
    ),
    "venue": Placeholder("Where the event is", "The library, room 2", "V" * 200, essential=True),
    "chat": Placeholder("The chat to join", "@example", "C" * 255),
    "chats": Placeholder("The chats to join", "@example and @sponsor", "C" * 1400),
    "chat_list": Placeholder(
        "The chats to join, one on each line",
        Html("• Example @example\n• Our sponsor @sponsor"),
        Html("\n".join(["C" * 300] * 10)),
        essential=True,
    ),
    "amount": Placeholder("A price that is paid outside Telegram", "25.00 EUR", "9" * 40, True),
    "reference": Placeholder(
        "Their reference for a transfer", Code("RF18539"), Code("R" * 23), True
    ),
    "note": Placeholder("The organiser's note", "See you there!", "N" * 500, essential=True),
    "reason": Placeholder("Why, in English", "The pool is paused.", "R" * 1000, essential=True),
    "zone": Placeholder("A time zone", "Europe/Berlin", "Z" * 32),
    "lineup": Placeholder("The lineup's title", "Workshops", "😀" * 100),
    "other": Placeholder("The titles of other pools", "Pottery", "O" * 1000),
    "prize": Placeholder("The name of a prize", "A game key", "P" * 64, essential=True),
    "ticket": Placeholder("Their ticket's number", "1042", "9" * 10),
    "round": Placeholder("The beacon's round that decides the draw", "35200417", "9" * 10, True),
    "digest": Placeholder(
        "The fingerprint of the sealed tickets", Html("5e" * 32), Html("5e" * 32), essential=True
    ),
    "place": Placeholder("Their place in line, or among the reserves", 3, 10**9),
    "count": Placeholder("How many there are", 12, 10**9),
    "granted": Placeholder("How many people have a slot", 25, 10**9),
    "pending": Placeholder("How many have a hold or an offer", 2, 10**9),
    "waiting": Placeholder("How many are on the waitlist", 4, 10**9),
    "capacity": Placeholder("How many slots there are in all", 40, 10**9),
    "price": Placeholder("An amount of Stars", 25, 100_000),
    "time": Placeholder(
        "A date and time",
        datetime(2027, 3, 26, 18, tzinfo=UTC),
        datetime(2027, 9, 28, 18, tzinfo=ZoneInfo("America/Argentina/ComodRivadavia")),
    ),
    "duration": Placeholder(
        "A length of time", timedelta(minutes=10), timedelta(days=30, seconds=-1)
    ),
    "link": Placeholder(
        "The link that a forwarded post needs", Html(_LINK), Html(_LINK.ljust(100, "x")), True
    ),
    "availability": Placeholder(
        "The line that says how much is left", Html("12 of 40 left"), Html("A" * Form.LINE.limit)
    ),
    "price_line": Placeholder(
        "The line with the price, if any", Html("Price: 25 ⭐"), Html("P" * Form.LINE.limit)
    ),
    "question": Placeholder("The organiser's question", "Your size?", "😀" * 200, essential=True),
    "number": Placeholder("The question's place in the list", 2, 5),
    "total": Placeholder("How many there are, or may be", 3, 10**9),
    "given": Placeholder("What they answered", "M", "A" * 1000),
    "answer_list": Placeholder(
        "Each question with its answer", Html("1. Your size?\nM"), Html("A" * 2900), essential=True
    ),
    "answer": Placeholder(
        "What came of the press", Html("You got it!"), Html("A" * Form.POPUP.limit), essential=True
    ),
    "message": Placeholder(
        "The pool's winning message", Html("See you on Friday!"), Html("M" * 3600), essential=True
    ),
}
