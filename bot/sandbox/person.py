"""What a Telegram user can do."""

import itertools
import re
import time

from bot.sandbox.chats import Chat, quoted
from bot.sandbox.queries import CHECKOUT_DEADLINE
from bot.sandbox.wire import Json
from bot.sandbox.world import World

COMMAND = re.compile(r"(?<![\w/<>])/[A-Za-z0-9_]{1,64}(?:@[A-Za-z0-9_]{3,32})?(?![\w/<>])")
# How far back a person scrolls for a button. Bounded, so that a press costs the same in any chat.
SCROLLBACK = 50


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def command_entities(text: str) -> list[Json]:
    return [
        {"type": "bot_command", "offset": utf16_length(text[: m.start()]), "length": len(m[0])}
        for m in COMMAND.finditer(text)
    ]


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
        deliver: bool = True,
    ) -> Json:
        content: Json = {"from": self._chat.as_user(), "text": text}
        if entities := command_entities(text):
            content["entities"] = entities
        if reply_to:
            content["reply_to_message"] = quoted(reply_to)
        with self._world.lock:
            chat = self._chat if chat_id is None else self._world.chats.known(chat_id)
            if chat.type == "channel":
                raise ValueError("A person cannot write in a channel")
            chat.started = True
            return self._world.updates.issue("message", chat.post(content), deliver)

    def press(self, data: str, message: Json | None = None, *, deliver: bool = True) -> Json:
        """Press a button of `message`: by default, the newest in the private chat that has it."""
        world = self._world
        with world.lock:
            message = message or self._message_with_button(data)
            if message["chat"]["id"] == self.id:
                self._chat.started = True
            query = {
                "id": world.presses.open(world.updates.query_lifetime),
                "from": self._chat.as_user(),
                "message": message,
                "chat_instance": str(message["chat"]["id"]),
                "data": data,
            }
            return world.updates.issue("callback_query", query, deliver)

    def block(self, *, deliver: bool = True) -> Json:
        return self._set_blocked(True, deliver)

    def unblock(self, *, deliver: bool = True) -> Json:
        return self._set_blocked(False, deliver)

    def join(self, chat_id: int | str, *, deliver: bool = True) -> Json:
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            chat.members.add(self.id)
            return self._membership(chat, "left", "member", deliver)

    def leave(self, chat_id: int | str, *, deliver: bool = True) -> Json:
        with self._world.lock:
            chat = self._world.chats.known(chat_id)
            chat.members.discard(self.id)
            return self._membership(chat, "member", "left", deliver)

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

    def charge(self, invoice_message: Json, deliver: bool = True) -> Json:
        """Take the Stars, whatever the checkout said."""
        with self._world.lock:
            payment = self._world.stars.charge(self._chat, invoice_message).as_payment()
            self._chat.started = True
            receipt = self._chat.post({"from": self._chat.as_user(), "successful_payment": payment})
            return self._world.updates.issue("message", receipt, deliver)

    def pay(
        self, invoice_message: Json, timeout: float = CHECKOUT_DEADLINE, *, deliver: bool = True
    ) -> Json | None:
        """Check out, and be charged if the bot approves. `deliver` applies to the payment."""
        answer = self.wait_checkout(self.checkout(invoice_message), timeout)
        return self.charge(invoice_message, deliver) if answer and answer["ok"] else None

    def _message_with_button(self, data: str) -> Json:
        for message in itertools.islice(reversed(self._chat.from_bot.values()), SCROLLBACK):
            rows = message.get("reply_markup", {}).get("inline_keyboard", [])
            if any(button.get("callback_data") == data for row in rows for button in row):
                return message
        # Telegram's form for a message that it can no longer show to the bot.
        return {"message_id": next(self._chat.message_ids), "chat": self._chat.as_chat(), "date": 0}

    def _set_blocked(self, blocked: bool, deliver: bool) -> Json:
        member = {"status": "member", "user": self._world.bot}
        kicked = member | {"status": "kicked", "until_date": 0}
        old, new = (member, kicked) if blocked else (kicked, member)
        with self._world.lock:
            self._chat.blocked = blocked
            self._chat.started = True
            change = self._change(self._chat, old, new)
            return self._world.updates.issue("my_chat_member", change, deliver)

    def _membership(self, chat: Chat, old: str, new: str, deliver: bool) -> Json:
        user = self._chat.as_user()
        change = self._change(chat, {"status": old, "user": user}, {"status": new, "user": user})
        return self._world.updates.issue("chat_member", change, deliver and chat.bot_is_admin)

    def _change(self, chat: Chat, old: Json, new: Json) -> Json:
        return {
            "chat": chat.as_chat(),
            "from": self._chat.as_user(),
            "date": int(time.time()),
            "old_chat_member": old,
            "new_chat_member": new,
        }
