"""A pass in its holder's private chat."""

from typing import Any

from bot.words.texts import door
from bot.words.values import Code, Html
from bot.words.voice import Button, Voice
from pools.door.passes import pass_of
from pools.models import Claim


def pass_button(voice: Voice, claim: Claim) -> Button:
    return voice.button(door.PASS_BUTTON, f"pass:{claim.pk}")


def pass_line(voice: Voice, claim: Claim) -> Html:
    """Of a granted claim."""
    return voice.line(door.PASS_LINE, door_pass=Code(pass_of(claim) or ""))


def pass_picture(voice: Voice, claim: Claim) -> dict[str, Any]:
    """A message's parameters. Its picture is drawn when it leaves."""
    text = pass_of(claim) or ""
    return voice.join([voice.line(door.PASS, door_pass=Code(text))]).params() | {"qr_code": text}
