"""A message with a `qr_code` is stored like any text, and leaves as that picture's caption."""

import io
from typing import Any

import segno

from bot.models import Message
from bot.telegram.files import File

# Pixels for each square, so that Telegram's JPEG leaves the edges sharp.
SCALE = 24


def call_params(message: Message) -> dict[str, Any]:
    params = {"chat_id": message.chat_id, **message.params}
    picture = io.BytesIO()
    segno.make_qr(params.pop("qr_code"), error="m").save(picture, kind="png", scale=SCALE)
    caption = {"caption": params.pop("text"), "caption_entities": params.pop("entities", [])}
    return params | caption | {"photo": File("pass.png", picture.getvalue())}
