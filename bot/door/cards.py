"""A pass in its holder's private chat."""

from typing import Any

from bot import buttondata
from bot.door import texts
from bot.telegram.markup import Text
from bot.words.values import Code
from bot.words.voice import Button, Voice
from pools.door.days import days_of
from pools.door.passes import pass_of
from pools.models import Claim


def pass_button(voice: Voice, claim: Claim) -> Button:
    return voice.button(texts.PASS_BUTTON, buttondata.of_claim("pass", claim))


def with_pass(voice: Voice, claim: Claim, card: Text) -> Text:
    """Only an event's card shows the pass. In other pools the holder asks for it with /pass."""
    if not claim.pool.is_event or not (text := pass_of(claim)):
        return card
    line = texts.DAILY_PASS_LINE if days_of(claim.pool) else texts.PASS_LINE
    card = voice.extended(card, voice.line(line, door_pass=Code(text)))
    return Text(card.text, card.entities, [pass_button(voice, claim), *card.buttons])


def pass_picture(voice: Voice, claim: Claim) -> dict[str, Any]:
    """The parameters of a message with the pass. Its QR code is drawn when it is sent."""
    text = pass_of(claim) or ""
    caption = texts.DAILY_PASS if days_of(claim.pool) else texts.PASS
    return voice.join([voice.line(caption, door_pass=Code(text))]).params() | {"qr_code": text}
