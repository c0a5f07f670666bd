"""A small file of text, which is stored in its message and sent with that as its caption."""

from typing import Any

from bot.models import Message
from bot.telegram.files import File


def call_params(message: Message) -> dict[str, Any]:
    params = dict(message.params)
    file = params.pop("document")
    caption = {"caption": params.pop("text"), "caption_entities": params.pop("entities", [])}
    document = File(file["name"], file["text"].encode())
    return {"chat_id": message.chat_id, **params, **caption, "document": document}
