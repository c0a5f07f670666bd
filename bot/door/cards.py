"""A pass in its holder's private chat."""

from typing import Any

from bot import buttondata
from bot.door import texts
from bot.telegram.markup import Text
from bot.words.values import Code
from bot.words.voice import Button, Voice
from pools.door.passes import pass_of
from pools.models import Claim


def pass_button(voice: Voice, claim: Claim) -> Button:
    return voice.button(texts.PASS_BUTTON, buttondata.of_claim("pass", claim))


def with_pass(voice: Voice, claim: Claim, card: Text) -> Text:
    """Only an event's card shows it. In other pools it takes /pass."""
    if not claim.pool.is_event or not (text := pass_of(claim)):
        return card
    card = voice.extended(card, voice.line(texts.PASS_LINE, door_pass=Code(text)))
    return Text(card.text, card.entities, [pass_button(voice, claim), *card.buttons])


def pass_picture(voice: Voice, claim: Claim) -> dict[str, Any]:
    """A message's parameters. Its picture is drawn when it leaves."""
    text = pass_of(claim) or ""
    return voice.join([voice.line(texts.PASS, door_pass=Code(text))]).params() | {"qr_code": text}
