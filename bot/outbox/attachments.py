"""Messages that are stored like any text, and leave as the caption of a file."""

import io
from typing import Any

import segno

from bot.telegram.files import File

# Each square of a QR code has this many pixels a side, so that Telegram's JPEG leaves it sharp.
QR_SCALE = 24


def with_attachment(params: dict[str, Any]) -> dict[str, Any]:
    """Turn a stored `document`, `photo_id` or `qr_code` into the file of the call."""
    params = dict(params)
    if document := params.pop("document", None):
        file = File(document["name"], document["text"].encode())
        return as_caption(params) | {"document": file}
    if file_id := params.pop("photo_id", None):
        return as_caption(params) | {"photo": file_id}
    if text := params.pop("qr_code", None):
        picture = io.BytesIO()
        segno.make_qr(text, error="m").save(picture, kind="png", scale=QR_SCALE)
        return as_caption(params) | {"photo": File("pass.png", picture.getvalue())}
    return params


def as_caption(params: dict[str, Any]) -> dict[str, Any]:
    rest = {name: value for name, value in params.items() if name not in ("text", "entities")}
    return rest | {"caption": params["text"], "caption_entities": params.get("entities", [])}
