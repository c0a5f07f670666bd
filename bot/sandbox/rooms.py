"""What the owner of a group or channel can do."""

from bot.sandbox.members import PERMISSIONS, Status
from bot.sandbox.wire import Json
from bot.sandbox.world import World

OWNER = {"id": 999, "is_bot": False, "first_name": "Owner"}
# The first of the six colours that a topic's icon can have.
TOPIC_COLOUR = 0x6FB9F0


class Rooms:
    def __init__(self, world: World) -> None:
        self._world = world

    def add_chat(
        self,
        id: int,
        type: str = "channel",
        title: str | None = None,
        username: str | None = None,
        bot_is_admin: bool | None = None,
        *,
        owner: int | None = None,
    ) -> None:
        """Besides Telegram's types, `forum` and `direct_messages` make such a supergroup.

        A chat with an `owner` is one that this person has just created, so the bot is not in it
        unless `bot_is_admin` says so. In any other chat it is an admin, or else a member.
        """
        flavour = type if type in ("forum", "direct_messages") else ""
        with self._world.lock:
            if owner is not None and owner not in self._world.chats.people:
                raise ValueError(f"The sandbox has no person {owner}")
            chat = self._world.chats.add(
                id, "supergroup" if flavour else type, title or f"Sandbox {type}", username
            )
            chat.bot_is_admin = owner is None if bot_is_admin is None else bot_is_admin
            chat.flavour = flavour
            if owner is not None:
                chat.members.add(owner)
                chat.statuses[owner] = "creator"
                chat.bot_otherwise = "left"
            if flavour == "forum":
                # Id 1 stands for the General topic.
                next(chat.message_ids)

    def add_topic(self, chat_id: int | str, name: str = "Topic") -> int:
        """Open a topic in a forum, and return its `message_thread_id`."""
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            if chat.flavour != "forum":
                raise ValueError("Only a forum has topics")
            created = {"name": name, "icon_color": TOPIC_COLOUR}
            opening = chat.post({"from": OWNER, "forum_topic_created": created})
            topic: int = opening["message_id"]
            opening.update(message_thread_id=topic, is_topic_message=True)
            return topic

    def close_topic(self, chat_id: int | str, topic: int) -> None:
        """The bot lacks the right to manage topics, so it can no longer write there."""
        with self._world.lock:
            self._world.chats.known(chat_id).closed_topics.add(topic)

    def set_permissions(self, chat_id: int | str, **permissions: bool) -> None:
        """Change what a group allows those who are no admins. The bot is not told."""
        if unknown := permissions.keys() - set(PERMISSIONS):
            raise ValueError(f"No such permission: {', '.join(unknown)}")
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            if chat.type not in ("group", "supergroup"):
                raise ValueError("Only a group has default permissions")
            chat.denied -= permissions.keys()
            chat.denied |= {name for name, allowed in permissions.items() if not allowed}

    def approve_request(self, chat_id: int | str, person_id: int, *, deliver: bool = True) -> Json:
        """Let in someone who has asked to join."""
        with self._world.lock:
            requests = self._world.chats.known(chat_id).join_requests
            if person_id not in requests:
                raise ValueError("That person has not asked to join")
            requests.remove(person_id)
            return self.set_status(chat_id, person_id, "member", deliver=deliver)

    def rename_chat(
        self, chat_id: int | str, *, title: str | None = None, username: str | None = None
    ) -> None:
        """The old username is free for another chat at once. An empty one makes a chat private."""
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            if username is not None:
                self._world.chats.name(chat, username)
            chat.name = title or chat.name

    def migrate_chat(self, old: int, new: int, *, deliver: bool = True) -> list[Json]:
        """Make a group a supergroup. Returns the service messages of the old chat and the new."""
        world = self._world
        with world.lock:
            group = world.chats.known(old)
            username, group.username = group.username, None
            supergroup = world.chats.add(new, "supergroup", group.name, username)
            supergroup.bot_status, supergroup.bot_can_post = group.bot_status, group.bot_can_post
            supergroup.members, supergroup.statuses = group.members, group.statuses
            supergroup.denied, supergroup.bot_rights = group.denied, group.bot_rights
            group.migrated_to = new
            notices = (
                group.post({"from": OWNER, "migrate_to_chat_id": new}),
                supergroup.post({"from": OWNER, "migrate_from_chat_id": old}),
            )
            return [world.updates.issue("message", notice, deliver) for notice in notices]

    def set_bot_status(
        self, chat_id: int | str, status: Status, *, can_post: bool = True, deliver: bool = True
    ) -> Json:
        """Promote, demote, mute or remove the bot. `can_post` is a channel admin's right."""
        world = self._world
        with world.lock:
            chat = world.chats.known(chat_id)
            old = chat.bot_standing(world.bot)
            chat.bot_status, chat.bot_can_post, chat.bot_rights = status, can_post, {}
            change = chat.change(OWNER, old, chat.bot_standing(world.bot))
            return world.updates.issue("my_chat_member", change, deliver)

    def set_status(
        self, chat_id: int | str, person_id: int, status: Status, *, deliver: bool = True
    ) -> Json:
        """Promote, restrict or ban a person. A restricted one stays in or out, as they were."""
        world = self._world
        with world.lock:
            chat, person = world.chats.known(chat_id), world.chats.known(person_id)
            old = chat.standing_of(person)
            chat.statuses[person_id] = status
            if status in ("left", "kicked"):
                chat.members.discard(person_id)
            elif status != "restricted":
                chat.members.add(person_id)
            change = chat.change(OWNER, old, chat.standing_of(person))
            return world.updates.issue("chat_member", change, deliver and chat.bot_is_admin)

    def delete_message(self, chat_id: int | str, message_id: int) -> None:
        """The bot is not told. Deleting a topic's id deletes the topic."""
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            if message_id not in chat.messages:
                raise ValueError("No such message")
            chat.delete(message_id)
