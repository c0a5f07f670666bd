"""How a person brings the bot into a group or channel, and takes it out again."""

from bot.sandbox.chats import Chat
from bot.sandbox.members import ADMIN_RIGHTS, RIGHTS, Status, held
from bot.sandbox.wire import Json
from bot.sandbox.world import World


def add(world: World, chat: Chat, person: Chat, rights: Json | None, deliver: bool) -> Json | None:
    """Make the bot an admin with just these rights, or with None a member."""
    is_channel = chat.type == "channel"
    if rights is None and is_channel:
        raise ValueError("A bot can be in a channel only as an admin")
    if unknown := (rights or {}).keys() - RIGHTS:
        raise ValueError(f"No such right: {', '.join(unknown)}")
    was_inside = chat.has_bot
    status: Status = "member" if rights is None else "administrator"
    update = _change(world, chat, person, status, held(rights, is_channel), deliver)
    if not was_inside and not is_channel:
        notice = chat.post({"from": person.as_user(), "new_chat_members": [world.bot]})
        world.updates.issue("message", notice, deliver)
    return update


def remove(world: World, chat: Chat, person: Chat, deliver: bool) -> Json | None:
    # Whoever is removed from a supergroup is banned from it.
    status: Status = "kicked" if chat.type == "supergroup" and chat.has_bot else "left"
    return _change(world, chat, person, status, set(), deliver)


def grant(world: World, chat: Chat, person: Chat, request: Json, deliver: bool) -> Json | None:
    """Do for the bot what a `request_chat` asks. It keeps the rights that it has."""
    if flaw := flaw_of(chat, person, request):
        raise ValueError(flaw)
    is_channel = chat.type == "channel"
    if asked := held(request.get("bot_administrator_rights"), is_channel):
        kept = held(chat.bot_standing(world.bot), is_channel)
        if not asked <= kept:
            return add(world, chat, person, dict.fromkeys(asked | kept, True), deliver)
    elif _needs_inviting(chat, request):
        return add(world, chat, person, None, deliver)
    return None


def flaw_of(chat: Chat, person: Chat, request: Json) -> str:
    """Why an app would not offer this chat for a `request_chat`, or "" if it would."""
    is_channel = request["chat_is_channel"]
    standing = chat.standing_of(person)
    is_creator = standing["status"] == "creator"
    if chat.private or chat.migrated_to or is_channel != (chat.type == "channel"):
        return f"The bot asks for a {'channel' if is_channel else 'group'}"
    if person.id not in chat.members:
        return "The person is not in that chat"
    if request.get("chat_has_username") not in (None, bool(chat.username)):
        return f"The bot asks for a {'private' if chat.username else 'public'} chat"
    if not is_channel and request.get("chat_is_forum") not in (None, chat.flavour == "forum"):
        return f"The bot asks for {'no' if chat.flavour == 'forum' else 'a'} forum"
    if request.get("chat_is_created") and not is_creator:
        return "The bot asks for a chat that the person has created"
    needed = held(request.get("user_administrator_rights"), is_channel)
    if not is_creator and not needed <= held(standing, is_channel):
        return "The person lacks a right that the bot asks of them"
    adds = request.get("bot_administrator_rights") or _needs_inviting(chat, request)
    if adds and not chat.is_run_by(person):
        return "Only the chat's creator or an admin can add the bot"
    return ""


def shared(chat: Chat, request: Json) -> Json:
    """A message's `chat_shared`."""
    details = {"title": chat.name, "username": chat.username}
    asked = {
        name: each for name, each in details.items() if each and request.get(f"request_{name}")
    }
    return {"request_id": request["request_id"], "chat_id": chat.id} | asked


def _needs_inviting(chat: Chat, request: Json) -> bool:
    return bool(request.get("bot_is_member")) and chat.type != "channel" and not chat.has_bot


def _change(
    world: World, chat: Chat, person: Chat, status: Status, rights: set[str], deliver: bool
) -> Json | None:
    if not chat.is_run_by(person):
        raise ValueError("Only the chat's creator or an admin can add or remove the bot")
    old = chat.bot_standing(world.bot)
    chat.bot_status, chat.bot_can_post = status, "can_post_messages" in rights
    rights = rights | {"can_manage_chat"}
    chat.bot_rights = {name: name in rights for name in sorted({*ADMIN_RIGHTS, *rights})}
    new = chat.bot_standing(world.bot)
    if new == old:
        return None
    return world.updates.issue("my_chat_member", chat.change(person.as_user(), old, new), deliver)
