"""What a Telegram user can do."""

import itertools
import time

from bot.sandbox import adding, apps
from bot.sandbox.apps import COMMAND as COMMAND
from bot.sandbox.apps import Seen
from bot.sandbox.chats import Chat, quoted
from bot.sandbox.entities import covered
from bot.sandbox.entities import utf16_length as utf16_length
from bot.sandbox.links import Invitation, invitation, require_answer_link, start_payload
from bot.sandbox.members import ADMIN_RIGHTS, held, standing
from bot.sandbox.queries import CHECKOUT_DEADLINE
from bot.sandbox.wire import Json
from bot.sandbox.world import World

# How far back a person scrolls for a button. Bounded, so that a press costs the same in any chat.
SCROLLBACK = 50


class Person:
    """Each action returns its update. With `deliver=False` it happens, but the bot is not told."""

    def __init__(self, world: World, chat: Chat) -> None:
        self.id = chat.id
        self._world = world
        self._chat = chat

    @property
    def first_name(self) -> str:
        return self._chat.name

    @property
    def language_code(self) -> str | None:
        return self._chat.language_code

    @language_code.setter
    def language_code(self, code: str | None) -> None:
        with self._world.lock:
            self._chat.language_code = code

    @property
    def started(self) -> bool:
        return self._chat.started

    @property
    def menu(self) -> list[Json]:
        """The commands that this person's app lists."""
        with self._world.lock:
            return self._world.menu_for(self.language_code, self.id)

    @property
    def messages(self) -> list[Json]:
        """What the bot has sent to this person, oldest first, with edits applied."""
        with self._world.lock:
            return list(self._chat.from_bot.values())

    def say(
        self,
        text: str,
        chat_id: int | str | None = None,
        reply_to: Json | None = None,
        *,
        topic: int | None = None,
        entities: list[Json] | None = None,
        deliver: bool = True,
    ) -> Json:
        """In a channel only its admins can write, and the update is a `channel_post`."""
        content: Json = {"text": text}
        if entities := apps.with_found(text, entities or []):
            content["entities"] = entities
        if reply_to:
            content["reply_to_message"] = quoted(reply_to)
            topic = topic or reply_to.get("message_thread_id")
        with self._world.lock:
            return self._write(chat_id, content, topic, deliver)

    @property
    def reply_buttons(self) -> list[Json]:
        """The buttons that stand in place of their keyboard in the bot's chat."""
        return [key for row in self._chat.reply_keyboard.get("keyboard", []) for key in row]

    def press_reply_button(
        self, label: str, *, chat_id: int | str | None = None, deliver: bool = True
    ) -> Json:
        """It sends its label or, if it asks for one, the person's contact or the chat `chat_id`."""
        with self._world.lock:
            key = next((each for each in self.reply_buttons if each["text"] == label), None)
            if key is None:
                raise ValueError(f"The keyboard has no button that reads {label!r}")
            if request := key.get("request_chat"):
                chat = self._picked(chat_id)
                adding.grant(self._world, chat, self._chat, request, deliver)
            if self._chat.reply_keyboard.get("one_time_keyboard"):
                self._chat.reply_keyboard = {}
            if request:
                return self._write(
                    None, {"chat_shared": adding.shared(chat, request)}, None, deliver
                )
            if key.get("request_contact"):
                return self.send_contact(f"1555{self.id % 10**7:07}", self.id, deliver=deliver)
            return self.say(label, deliver=deliver)

    def send_contact(
        self, phone_number: str, user_id: int | None = None, *, deliver: bool = True
    ) -> Json:
        """Anybody's contact can be sent. It has a `user_id` if that person is on Telegram."""
        contact: Json = {"phone_number": phone_number}
        contact["first_name"] = self._chat.name if user_id == self.id else "Somebody"
        if user_id:
            contact["user_id"] = user_id
        with self._world.lock:
            return self._write(None, {"contact": contact}, None, deliver)

    def send_photo(
        self,
        content: bytes,
        caption: str = "",
        reply_to: Json | None = None,
        entities: list[Json] | None = None,
        media_group_id: str | None = None,
        *,
        deliver: bool = True,
    ) -> Json:
        """The photos of an album are sent one by one, under one `media_group_id`."""
        album = {"media_group_id": str(media_group_id)} if media_group_id else {}
        with self._world.lock:
            photo = {"photo": self._world.photos.add(content)}
            return self._write(
                None, album | photo | _beside(caption, entities, reply_to), None, deliver
            )

    def send_document(
        self,
        content: bytes,
        file_name: str,
        caption: str = "",
        mime_type: str | None = None,
        *,
        reply_to: Json | None = None,
        entities: list[Json] | None = None,
        deliver: bool = True,
    ) -> Json:
        with self._world.lock:
            document = {"document": self._world.documents.add(content, file_name, mime_type)}
            return self._write(None, document | _beside(caption, entities, reply_to), None, deliver)

    def add_bot(
        self, chat_id: int | str, *, admin: bool = True, deliver: bool = True, **rights: bool
    ) -> Json:
        """As an admin it may post, edit and delete, unless `rights` say otherwise."""
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            usual = dict.fromkeys(held(ADMIN_RIGHTS, chat.type == "channel"), True)
            given = usual | rights if admin else None
            return _told(adding.add(self._world, chat, self._chat, given, deliver))

    def remove_bot(self, chat_id: int | str, *, deliver: bool = True) -> Json:
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            return _told(adding.remove(self._world, chat, self._chat, deliver))

    def forward(
        self, message: Json, chat_id: int | str | None = None, *, deliver: bool = True
    ) -> Json:
        """Forward a message to a group or, by default, to the bot. The update holds the copy."""
        world = self._world
        with world.lock:
            message = self._as_it_is_now(message)
            if not message.keys() & {"text", "photo", "document", "invoice"}:
                raise ValueError("That message cannot be forwarded")
            content = apps.forwarded(message, world.bot["username"])
            update = self._write(chat_id, content, None, deliver)
            if "message" in update and any("pay" in button for button in apps.buttons(content)):
                payload = world.stars.terms(message)["invoice_payload"]
                world.stars.add_invoice(update["message"], payload)
            return update

    def follow(self, url: str, *, chat_id: int | str | None = None, deliver: bool = True) -> Json:
        """Open a start link of the bot, which unblocks it and sends `/start PAYLOAD`.

        A `startchannel` or `startgroup` link adds the bot to the chat `chat_id` instead.
        """
        if invited := invitation(url, self._world.bot["username"]):
            with self._world.lock:
                return self._accept(invited, self._picked(chat_id), deliver)
        payload = start_payload(url, self._world.bot["username"])
        if payload is None:
            raise ValueError(f"{url} does not start the bot")
        with self._world.lock:
            if self._chat.blocked:
                self.unblock(deliver=deliver)
            return self.say(f"/start {payload}".strip(), deliver=deliver)

    def tap(
        self, message: Json, label: str, *, chat_id: int | str | None = None, deliver: bool = True
    ) -> Json:
        """Tap the button, start link or command that reads `label`, if the message still has it."""
        with self._world.lock:
            message = self._as_it_is_now(message)
            for button in apps.buttons(message):
                if button["text"] == label and "callback_data" in button:
                    return self.press(button["callback_data"], message, deliver=deliver)
                if button["text"] == label and "url" in button:
                    return self.follow(button["url"], chat_id=chat_id, deliver=deliver)
            for entity in apps.tappable(message):
                if covered(apps.as_text(message)["text"], entity) != label:
                    continue
                if "url" in entity:
                    return self.follow(entity["url"], chat_id=chat_id, deliver=deliver)
                chat, bot = message["chat"], self._world.bot
                if chat["type"] != "private" and message.get("from") == bot and "@" not in label:
                    label += f"@{bot['username']}"
                topic = message.get("message_thread_id")
                return self.say(label, chat["id"], topic=topic, deliver=deliver)
        raise ValueError(f"The message has nothing to tap that reads {label!r}")

    def press(self, data: str, message: Json | None = None, *, deliver: bool = True) -> Json:
        """Press a button of `message`: by default, the newest in the private chat that has it."""
        world = self._world
        with world.lock:
            message = self._as_it_is_now(message) if message else self._message_with_button(data)
            if message["chat"]["id"] == self.id:
                self._chat.started = True
            seconds = 0 if world.faults.makes_late(self.id) else world.press_deadline
            query = {
                "id": world.presses.open(seconds),
                "from": self._chat.as_user(),
                "message": message,
                "chat_instance": str(message["chat"]["id"]),
                "data": data,
            }
            return world.updates.issue("callback_query", query, deliver)

    def wait_answer(self, press: Json, timeout: float = 10) -> Json | None:
        """Return the bot's answer to a press update, or None if none comes in time."""
        id, answers = press["callback_query"]["id"], self._world.presses.answers
        with self._world.lock:
            return self._world.lock.wait_for(lambda: answers.get(id), timeout)

    def see(self, answer: Json, *, deliver: bool = True) -> Seen:
        """Do what an app does with the answer to a press: show its text, or else open its url."""
        if answer.get("url"):
            require_answer_link(answer["url"], self._world.bot["username"])
        text, url = apps.shown_of(answer)
        return Seen(text, url, self.follow(url, deliver=deliver) if url else None)

    def deactivate(self) -> None:
        """Delete the account. The bot is not told."""
        with self._world.lock:
            self._chat.deactivated = True

    def become_unresolvable(self, lasting: bool = True) -> None:
        """Have getChatMember give `PARTICIPANT_ID_INVALID` for this person. False ends that."""
        with self._world.lock:
            self._chat.unresolvable = lasting

    def block(self, *, deliver: bool = True) -> Json:
        return self._set_blocked(True, deliver)

    def unblock(self, *, deliver: bool = True) -> Json:
        return self._set_blocked(False, deliver)

    def join(self, chat_id: int | str, *, deliver: bool = True) -> Json:
        return self._set_inside(chat_id, True, deliver)

    def set_premium(self, is_premium: bool = True) -> None:
        """Boosts come with Premium, and end with it."""
        with self._world.lock:
            self._chat.is_premium = is_premium
            for room in () if is_premium else self._world.chats.rooms.values():
                room.boosted_at.pop(self.id, None)

    def boost(self, chat_id: int | str) -> None:
        """The bot is not told, since it asks for no such updates."""
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            if chat.type not in ("channel", "supergroup"):
                raise ValueError("Only a channel or a supergroup can be boosted")
            if not self._chat.is_premium:
                raise ValueError("A boost needs Telegram Premium")
            chat.boosted_at[self.id] = int(time.time())

    def ask_to_join(self, chat_id: int | str) -> None:
        """Until the owner approves, the person counts as having left. The bot is not told."""
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            chat.join_by_request = True
            chat.join_requests.add(self.id)

    def leave(self, chat_id: int | str, *, deliver: bool = True) -> Json:
        return self._set_inside(chat_id, False, deliver)

    def checkout(self, invoice_message: Json, *, deliver: bool = True) -> Json:
        """Ask the bot whether the invoice may be paid."""
        world = self._world
        with world.lock:
            terms = world.stars.terms(invoice_message)
            query = {"id": world.checkouts.open(CHECKOUT_DEADLINE), "from": self._chat.as_user()}
            return world.updates.issue("pre_checkout_query", query | terms, deliver)

    def wait_checkout(self, checkout: Json, timeout: float = CHECKOUT_DEADLINE) -> Json | None:
        """Return the bot's answer to a checkout update, or None if none comes in time."""
        id, answers = checkout["pre_checkout_query"]["id"], self._world.checkouts.answers
        with self._world.lock:
            return self._world.lock.wait_for(lambda: answers.get(id), timeout)

    def charge(
        self, invoice_message: Json, deliver: bool = True, *, commission_per_mille: int = 0
    ) -> Json:
        """Take the Stars, whatever the checkout said."""
        with self._world.lock:
            charge = self._world.stars.charge(self._chat, invoice_message, commission_per_mille)
            payment = charge.as_payment()
            self._chat.started = True
            receipt = self._chat.post({"from": self._chat.as_user(), "successful_payment": payment})
            return self._world.updates.issue("message", receipt, deliver)

    def pay(
        self,
        invoice_message: Json,
        timeout: float = CHECKOUT_DEADLINE,
        *,
        deliver: bool = True,
        commission_per_mille: int = 0,
    ) -> Json | None:
        """Check out, and be charged if the bot approves. `deliver` applies to the payment."""
        answer = self.wait_checkout(self.checkout(invoice_message), timeout)
        if not (answer and answer["ok"]):
            return None
        return self.charge(invoice_message, deliver, commission_per_mille=commission_per_mille)

    def _picked(self, chat_id: int | str | None) -> Chat:
        if chat_id is None:
            raise ValueError("The app asks which chat: give its chat_id")
        return self._world.chats.known(chat_id)

    def _accept(self, invited: Invitation, chat: Chat, deliver: bool) -> Json:
        update = adding.grant(self._world, chat, self._chat, invited.request, deliver)
        if invited.payload:
            command = f"/start@{self._world.bot['username']} {invited.payload}"
            start = self.say(command, chat.id, deliver=deliver)
            return update or start
        return _told(update)

    def _write(
        self, chat_id: int | str | None, content: Json, topic: int | None, deliver: bool
    ) -> Json:
        world = self._world
        chat = self._chat if chat_id is None else world.chats.known(chat_id)
        if chat.type == "channel":
            if not chat.is_run_by(self._chat):
                raise ValueError("A person cannot write in a channel unless they are its admin")
            post = chat.post({"sender_chat": chat.as_chat()} | content)
            return world.updates.issue("channel_post", post, deliver and chat.has_bot)
        place = chat.in_topic(topic) if topic else {}
        if chat.flavour == "direct_messages":
            chat.members.add(self.id)
            place = self._chat.as_topic()
        chat.started = True
        message = chat.post({"from": self._chat.as_user()} | place | content)
        heard = chat.bot_hears(message, world.bot, world.privacy_mode)
        return world.updates.issue("message", message, deliver and heard)

    def _as_it_is_now(self, message: Json) -> Json:
        chat, id = self._world.chats.get(message["chat"]["id"]), message["message_id"]
        if chat is None:
            return message
        return _inaccessible(chat, id) if id in chat.deleted else chat.messages.get(id, message)

    def _message_with_button(self, data: str) -> Json:
        for message in itertools.islice(reversed(self._chat.from_bot.values()), SCROLLBACK):
            if any(button.get("callback_data") == data for button in apps.buttons(message)):
                return message
        return _inaccessible(self._chat, next(self._chat.message_ids))

    def _set_blocked(self, blocked: bool, deliver: bool) -> Json:
        member, kicked = standing(self._world.bot, "member"), standing(self._world.bot, "kicked")
        old, new = (member, kicked) if blocked else (kicked, member)
        with self._world.lock:
            self._chat.blocked = blocked
            self._chat.started = True
            change = self._chat.change(self._chat.as_user(), old, new)
            return self._world.updates.issue("my_chat_member", change, deliver)

    def _set_inside(self, chat_id: int | str, inside: bool, deliver: bool) -> Json:
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            old = chat.standing_of(self._chat)
            if not inside:
                chat.members.discard(self.id)
            elif old["status"] == "kicked":
                raise ValueError("A banned person cannot join")
            else:
                chat.members.add(self.id)
            change = chat.change(self._chat.as_user(), old, chat.standing_of(self._chat))
            return self._world.updates.issue("chat_member", change, deliver and chat.bot_is_admin)


def _beside(caption: str, entities: list[Json] | None, reply_to: Json | None) -> Json:
    """What a message has beside its photo or document."""
    fields = {
        "caption": caption,
        "caption_entities": apps.with_found(caption, entities or []),
        "reply_to_message": reply_to and quoted(reply_to),
    }
    return {name: value for name, value in fields.items() if value}


def _told(update: Json | None) -> Json:
    if update is None:
        raise ValueError("That changes nothing for the bot, so Telegram tells it nothing")
    return update


def _inaccessible(chat: Chat, message_id: int) -> Json:
    """Telegram's form for a message that it can no longer show to the bot."""
    return {"message_id": message_id, "chat": chat.as_chat(), "date": 0}
