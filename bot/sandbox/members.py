"""A person's or the bot's standing in a chat, as the Bot API writes it."""

from typing import Literal

from bot.sandbox.wire import Json

Status = Literal["creator", "administrator", "member", "restricted", "left", "kicked"]

ADMIN_RIGHTS = {
    "can_be_edited": False,
    "is_anonymous": False,
    "can_manage_chat": True,
    "can_post_messages": True,
    "can_edit_messages": True,
    "can_delete_messages": True,
    "can_manage_video_chats": False,
    "can_restrict_members": False,
    "can_promote_members": False,
    "can_change_info": False,
    "can_invite_users": False,
    "can_post_stories": False,
    "can_edit_stories": False,
    "can_delete_stories": False,
    "can_send_welcome_messages": False,
}
CHANNEL_RIGHTS = frozenset({"can_post_messages", "can_edit_messages", "can_manage_direct_messages"})
GROUP_RIGHTS = frozenset({"can_pin_messages", "can_manage_topics", "can_manage_tags"})
RIGHTS = frozenset(ADMIN_RIGHTS) - {"can_be_edited"} | CHANNEL_RIGHTS | GROUP_RIGHTS
PERMISSIONS = (
    "can_send_messages",
    "can_send_audios",
    "can_send_documents",
    "can_send_photos",
    "can_send_videos",
    "can_send_video_notes",
    "can_send_voice_notes",
    "can_send_polls",
    "can_send_other_messages",
    "can_add_web_page_previews",
    "can_react_to_messages",
    "can_edit_tag",
    "can_change_info",
    "can_invite_users",
    "can_pin_messages",
    "can_manage_topics",
)


def held(rights: Json | None, is_channel: bool) -> set[str]:
    """Which of these rights are given, and mean something in that kind of chat."""
    possible = RIGHTS - (GROUP_RIGHTS if is_channel else CHANNEL_RIGHTS)
    given = {name for name in possible if (rights or {}).get(name)}
    # Any other right implies this one.
    return given | {"can_manage_chat"} if given else given


def standing(
    user: Json, status: Status, *, inside: bool = True, rights: Json | None = None
) -> Json:
    """An administrator has the usual rights, but for those in `rights`."""
    details: dict[str, Json] = {
        "creator": {"is_anonymous": False},
        "administrator": ADMIN_RIGHTS | (rights or {}),
        "restricted": {"is_member": inside, "until_date": 0, **dict.fromkeys(PERMISSIONS, False)},
        "kicked": {"until_date": 0},
    }
    return {"status": status, "user": user, **details.get(status, {})}
