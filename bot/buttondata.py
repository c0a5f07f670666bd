"""The data of every button, built and read. Buttons stay in people's chats, so no form may change.

claim:PAYLOAD[:PARTY]          the payload is that of a link: a slug, perhaps tagged, or a token
pickX:PAYLOAD[:PARTY]          the same claim, with the letter X as the answer to its challenge
ACTION:CLAIM[:STATE[:PARTY]]   cancel, giveup, keep, party; accept, invoice, pass, calendar
answer:CLAIM:QUESTION:DEED     the question and a choice are named by the tags of their texts
manage:DEED:POOL[:N[:N]]       an operator's; each deed has its own use for the numbers
new:TOKEN:DEED[:VALUE]         of an operator's draft, which has this token until it next changes
swap:CLAIM:PAYLOAD             claims that pool in place of this claim
lineup:LINEUP:DAY:PAGE:TAG     a page of a lineup's card; the day and the tag may be empty
ACTION:WORD                    language, announcements, notices
"""

import re
from string import ascii_lowercase
from typing import NamedTuple

import msgspec

from bot.telegram.updates import Keyboard
from pools.models import Claim

# Telegram's limit, in bytes. All data here is ASCII.
MAX_LENGTH = 64
RESUBSCRIBE = "announcements:on"

_SIZED = re.compile(r"(?P<rest>(?:claim|party):.+):(?P<party>[1-9][0-9]{0,2})")
_PICK = re.compile(r"pick(?P<letter>[a-z])(?P<rest>:.+)")
_ANY = re.compile(r"(?P<action>[a-z]+):(?P<argument>.+)")
_ABOUT_A_CLAIM = re.compile(r"(?P<id>[0-9]{1,18})(?::(?P<state>[a-z]+))?")
_SWAP = re.compile(r"swap:([0-9]{1,18}):(.+)")
_PAGE = re.compile(r"lineup:([0-9]{1,18}):([0-9]{8})?:([0-9]{1,4}):([a-z0-9_-]*)")
_ANSWER = re.compile(r"answer:([0-9]{1,18}):([0-9a-f]*):([0-9a-z]+)")
_MANAGE = re.compile(r"manage:([a-z]+):([0-9]{1,18})(?::([0-9]{1,18}))?(?::([0-9]{1,18}))?")
_DRAFT = re.compile(r"new:([0-9a-f]+):([a-z]+)(?::(.+))?")


class Press(NamedTuple):
    action: str
    party: int | None
    # A button is about a claim, perhaps in one state, or else it has a word such as a payload.
    claim_id: int | None = None
    state: str = ""
    word: str = ""
    # Which picture of a challenge was pressed, from 0.
    pick: int | None = None


class AnswerPress(NamedTuple):
    claim_id: int
    tag: str
    deed: str


class OperatorPress(NamedTuple):
    deed: str
    pool_id: int
    # A claim's id, a broadcast's id, or the event that last changed what the button would change.
    about: int = 0
    amount: int = 0


class DraftPress(NamedTuple):
    token: str
    deed: str
    value: str


class PagePress(NamedTuple):
    lineup_id: int
    # As in 20270326.
    day: str = ""
    page: int = 0
    source: str = ""


def swap(old: Claim, payload: str) -> str:
    return _joined("swap", old.pk, payload)


def page(press: PagePress) -> str:
    """A tag that does not fit is left out."""
    tagged = _joined("lineup", *press)
    return tagged if len(tagged) <= MAX_LENGTH else page(press._replace(source=""))


def claim(payload: str, party: int | None = None) -> str:
    return _joined("claim", payload, party)


def pick(claim_data: str, number: int) -> str:
    """It is no longer than the claim's own data, so the link's tag still fits."""
    return f"pick{ascii_lowercase[number]}{claim_data.removeprefix('claim')}"


def of_claim(action: str, claim: Claim) -> str:
    return _joined(action, claim.pk)


def of_state(action: str, claim: Claim, party: int | None = None) -> str:
    """For a button that acts only while the claim is in the state that it has now."""
    return _joined(action, claim.pk, claim.state, party)


def answer(claim: Claim, tag: str, deed: str) -> str:
    return _joined("answer", claim.pk, tag, deed)


def manage(deed: str, pool_id: int, *numbers: int) -> str:
    return _joined("manage", deed, pool_id, *numbers)


def draft(token: str, deed: str, value: object = None) -> str:
    return _joined("new", token, deed, value)


def notice(topic: str, *, wanted: bool) -> str:
    return _joined("notices", f"{'on' if wanted else 'off'}-{topic}")


def language(code: str) -> str:
    return _joined("language", code)


def _joined(*parts: object) -> str:
    return ":".join(str(part) for part in parts if part is not None)


def read(data: str) -> Press | None:
    if (picked := _PICK.fullmatch(data)) and (press := read(f"claim{picked['rest']}")):
        return press._replace(pick=ascii_lowercase.index(picked["letter"]))
    if found := _SWAP.fullmatch(data):
        return Press("swap", None, int(found[1]), word=found[2].lower())
    party = None
    if sized := _SIZED.fullmatch(data):
        data, party = sized["rest"], int(sized["party"])
    if not (button := _ANY.fullmatch(data)):
        return None
    about = _ABOUT_A_CLAIM.fullmatch(button["argument"])
    # A slug may be all digits.
    if about and button["action"] != "claim":
        return Press(button["action"], party, int(about["id"]), about["state"] or "")
    return Press(button["action"], party, word=button["argument"].lower())


def read_answer(data: str) -> AnswerPress | None:
    found = _ANSWER.fullmatch(data)
    return AnswerPress(int(found[1]), found[2], found[3]) if found else None


def read_manage(data: str) -> OperatorPress | None:
    found = _MANAGE.fullmatch(data)
    return OperatorPress(found[1], *map(int, found.groups("0")[1:])) if found else None


def read_draft(data: str) -> DraftPress | None:
    found = _DRAFT.fullmatch(data)
    return DraftPress(*found.groups("")) if found else None


def read_page(data: str) -> PagePress | None:
    found = _PAGE.fullmatch(data)
    return PagePress(int(found[1]), found[2] or "", int(found[3]), found[4]) if found else None


def in_keyboard(markup: object) -> list[str]:
    """The data of each button of a message's `reply_markup`, which may have any shape."""
    try:
        rows = msgspec.convert(markup or {}, Keyboard).inline_keyboard
    except msgspec.ValidationError:
        return []
    return [button.callback_data for row in rows for button in row]
