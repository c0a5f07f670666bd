"""Taking what an update says about other people out of the copy that Dibs keeps.

A reply carries the whole message that it answers, and a press carries the whole post. Stored, they
would keep a person's name and words under somebody else's id, where no erasure would find them.
"""

import json
import re
from typing import Any

QUOTED_MESSAGES = ("reply_to_message", "pinned_message")
ABOUT_OTHERS = (
    *("quote", "external_reply", "reply_to_story", "contact", "users_shared"),
    *("forward_origin", "forward_from", "forward_sender_name"),
    *("new_chat_members", "left_chat_member", "giveaway_winners"),
)
# What still says which message it was, and where an answer belongs.
_OF_A_QUOTE = {
    *("message_id", "date", "chat"),
    *("message_thread_id", "is_topic_message", "direct_messages_topic"),
}
_MAY_QUOTE = re.compile("|".join([*QUOTED_MESSAGES, *ABOUT_OTHERS, "text_mention"]))


def without_quotes(payload: str) -> str:
    may_quote = _MAY_QUOTE.search(payload)
    if not may_quote and "callback_query" not in payload:
        return payload
    try:
        # Of a plain press, which comes in crowds, only the outermost object needs a look.
        update = json.loads(payload, object_hook=_trimmed if may_quote else None)
        return json.dumps(update if may_quote else _trimmed(update), separators=(",", ":"))
    except (ValueError, RecursionError):
        return ""


def _trimmed(part: dict[str, Any]) -> dict[str, Any]:
    """The parser calls this for each object, from the innermost outwards."""
    if "forward_origin" in part or "forward_date" in part:
        # All its words are somebody else's. The date is what marks it as a forward.
        return _reference_to(part) | {"from": part.get("from"), "forward_date": part.get("date", 1)}
    if part.get("type") == "text_mention":
        part.pop("user", None)
    for name in QUOTED_MESSAGES:
        if name in part:
            part[name] = _reference_to(part[name])
    if isinstance(press := part.get("callback_query"), dict) and "message" in press:
        press["message"] = _reference_to(press["message"])
    return {name: value for name, value in part.items() if name not in ABOUT_OTHERS}


def _reference_to(message: Any) -> dict[str, Any]:
    if not isinstance(message, dict):
        return {}
    sender = message.get("from")
    is_bots = isinstance(sender, dict) and sender.get("is_bot")
    kept = _OF_A_QUOTE | {"from"} if is_bots else _OF_A_QUOTE
    return {name: value for name, value in message.items() if name in kept}
