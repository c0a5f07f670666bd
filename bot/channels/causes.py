"""From Telegram's errors about a chat to their likely causes and cures, for operators."""

from collections.abc import Mapping

MAY_NOT_POST = "The bot has not enough rights to post there."

MEMBERS_MAY_NOT_WRITE = "The group's permissions do not let its members send text messages."
NO_PHOTOS = "The group's permissions do not let its members send photos."
_ADD_THE_BOT = "The bot is not in that chat. Add it, as an admin that may post messages."
_NO_SUCH_CHAT = (
    "The name or id is wrong, or the chat is private and the bot is not in it. "
    "Check the chat, and add the bot to it as an admin."
)
_MAKE_IT_ADMIN = "Make the bot an admin there."

# Each key is a phrase of Telegram's error, in lower case. The first one that matches is used.
_OF_POSTS = {
    "kicked": _ADD_THE_BOT,
    "not a member": _ADD_THE_BOT,
    "chat not found": _NO_SUCH_CHAT,
    "thread not found": "The topic has been deleted. Announce the pool in another one.",
    "topic_deleted": "The topic has been deleted. Announce the pool in another one.",
    "topic_closed": "The topic is closed. Reopen it, or let the bot manage topics.",
    **dict.fromkeys(
        ("send photos", "send_photos_forbidden", "send_media_forbidden"),
        "The bot may not send photos there. Make it an admin, allow photos in the group's "
        "permissions, or remove the post's photo.",
    ),
    **dict.fromkeys(
        ("send text", "send_plain_forbidden"),
        "Make the bot an admin there that may post messages. In a group, you can instead allow "
        "text messages in its permissions.",
    ),
    **dict.fromkeys(
        ("image_process_failed", "photo_invalid", "photo_save_file_invalid", "entity too large"),
        "Telegram could not use the photo. Give the pool's post another one.",
    ),
    "chat was deleted": "The group has been deleted. Announce the pool elsewhere.",
    **dict.fromkeys(
        ("rights", "forbidden", "admin", "inaccessible", "can't be edited"),
        "Make the bot an admin there that may post messages.",
    ),
}
_OF_CHECKS = {
    "kicked": "The bot has been removed from that chat. Add it again, as an admin.",
    "not a member": "The bot is not in that chat. Add it, as an admin.",
    "chat not found": _NO_SUCH_CHAT,
    "not an admin": _MAKE_IT_ADMIN,
    **dict.fromkeys(
        ("inaccessible", "admin_required"), f"Only an admin may see who is in it. {_MAKE_IT_ADMIN}"
    ),
    **dict.fromkeys(
        ("user not found", "member not found", "participant_id_invalid"),
        f"Most likely the bot is no admin, and so cannot see these people. {_MAKE_IT_ADMIN}",
    ),
    "too many requests": "Telegram is limiting the bot's calls. Checks resume by themselves.",
    "unauthorized": "Telegram refuses the bot's token. Check TELEGRAM_BOT_TOKEN.",
    **dict.fromkeys(("bad request", "forbidden"), "Check that the bot is an admin there."),
}


def cure_for_post(error: str) -> str:
    return _first_match(_OF_POSTS, error, "Check that the bot may post there.")


def cure_for_check(error: str) -> str:
    silent = "Telegram gives no answer in time. Check the web server's network and its proxy."
    return _first_match(_OF_CHECKS, error, silent)


def means_no_such_chat(error: str) -> bool:
    return "chat not found" in error.lower()


def means_post_is_gone(error: str) -> bool:
    phrases = ("message to edit not found", "message_id_invalid", "chat was deleted")
    return any(phrase in error.lower() for phrase in phrases)


def _first_match(cures: Mapping[str, str], error: str, otherwise: str) -> str:
    return next((cure for phrase, cure in cures.items() if phrase in error.lower()), otherwise)
