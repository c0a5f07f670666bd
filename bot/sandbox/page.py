"""The chat page's server side: its files, what it shows, and what its buttons do."""

import asyncio
import itertools
import re
from collections.abc import Reversible
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from bot.sandbox import adding, apps, markers
from bot.sandbox.chats import Chat, Chats
from bot.sandbox.delivery import Delivery
from bot.sandbox.links import destination, invitation, start_payload
from bot.sandbox.params import MAX_CAPTION_CHARACTERS, MAX_TEXT_CHARACTERS
from bot.sandbox.person import Person
from bot.sandbox.rooms import Rooms
from bot.sandbox.updates import kind_of
from bot.sandbox.wire import Json, Refusal
from bot.sandbox.world import World

FILES = Path(__file__).parents[2] / "templates" / "sandbox"
FIRST_PERSON_ID = 1001
CHANNEL_ID = -1001000000001
CHANNEL_USERNAME = "dibs_sandbox"
GROUP_ID = -1001000000003
GROUP_USERNAME = "dibs_sandbox_group"
# The chats that people create count down from here.
FIRST_OWN_CHAT_ID = -1001000000101
LANGUAGE_CODE = re.compile(r"([a-z]{2,3}(-[a-z]{2}|-[a-z]{4})?)?")
USERNAME = re.compile(r"([A-Za-z][A-Za-z0-9_]{4,31})?")
# A rehearsal can make 100,000 of anything. The page shows the newest.
SHOWN = 100

T = TypeVar("T")


class Action(Struct):
    do: Literal[
        "open",
        "add_person",
        "say",
        "send_photo",
        "send_document",
        "create_channel",
        "create_group",
        "add_bot",
        "remove_bot",
        "press",
        "press_reply_button",
        "tap",
        "follow",
        "forward",
        "set_language",
        "set_username",
        "get_premium",
        "end_premium",
        "promote_bot",
        "demote_bot",
        "delete",
        "block",
        "unblock",
        "join",
        "leave",
        "redeliver",
        "renumber",
        "checkout",
        "charge",
        "refund",
    ]
    person: int = 0
    chat: int = 0
    message: int = 0
    update: int = 0
    text: Annotated[str, Meta(max_length=MAX_TEXT_CHARACTERS)] = ""
    deliver: bool = True
    file: bytes = b""
    # A file's name, or a new chat's username.
    name: str = ""
    # The chat to forward to, or the one that was picked for the bot.
    to: int = 0


def newest(items: Reversible[T]) -> list[T]:
    return list(itertools.islice(reversed(items), SHOWN))[::-1]


def furnish(chats: Chats) -> None:
    if not chats.rooms:
        chats.add(CHANNEL_ID, "channel", "Sandbox channel", CHANNEL_USERNAME).bot_is_admin = True
        chats.add(GROUP_ID, "supergroup", "Sandbox group", GROUP_USERNAME).bot_is_admin = True


def _as_seen(room: Chat, person: Chat) -> Json:
    return room.as_chat() | {
        "joined": person.id in room.members,
        "runs": room.is_run_by(person),
        "has_owner": "creator" in room.statuses.values(),
        "has_bot": room.has_bot,
        "bot_is_admin": room.bot_is_admin,
    }


def _username(typed: str) -> str:
    if not USERNAME.fullmatch(username := typed.strip().removeprefix("@")):
        raise ValueError("A username has 5 to 32 letters, digits and underscores")
    return username


class Page:
    def __init__(self, world: World, delivery: Delivery) -> None:
        self._world = world
        self._delivery = delivery

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._index),
            web.get(r"/page/state/{person:\d+}/{chat:-?\d+}", self._state),
            web.get("/page/photos/{name:[0-9a-f]+}-{size:[smlx]}", self._photo),
            web.get("/page/documents/{name:[0-9a-f]+}", self._document),
            web.post("/page/act", self._act),
            web.static("/page/files", FILES),
        ]

    async def _index(self, request: web.Request) -> web.FileResponse:
        policy = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
        return web.FileResponse(FILES / "index.html", headers={"Content-Security-Policy": policy})

    async def _photo(self, request: web.Request) -> web.Response:
        with self._world.lock:
            content = self._world.photos.content(request.match_info["name"])
        if content is None:
            raise web.HTTPNotFound
        # A browser tells the kinds of image apart by itself.
        headers = {"Cache-Control": "max-age=86400"}
        return web.Response(body=content, content_type="image/jpeg", headers=headers)

    async def _document(self, request: web.Request) -> web.Response:
        with self._world.lock:
            content = self._world.documents.content(request.match_info["name"])
        if content is None:
            raise web.HTTPNotFound
        return web.Response(body=content, content_type="application/octet-stream")

    async def _state(self, request: web.Request) -> web.Response:
        world = self._world
        with world.lock:
            person = world.chats.people.get(int(request.match_info["person"]))
            chat = world.chats.get(request.match_info["chat"])
            if person is None or chat is None:
                return web.json_response({"error": "No such person or chat"}, status=404)
            webhook = self._delivery.webhook
            waiting = {entry.id for entry in newest(world.updates.pending)}
            return web.json_response(
                {
                    "bot": world.bot,
                    "balance": world.stars.balance,
                    "webhook": webhook and {"url": webhook.url, **webhook.last_error},
                    "blocked": person.blocked,
                    "language": person.language_code or "",
                    "username": person.username or "",
                    "premium": person.is_premium,
                    "reply_buttons": Person(world, person).reply_buttons if chat is person else [],
                    "menu": Person(world, person).menu if chat is person else [],
                    "people": [each.as_user() for each in newest(world.chats.people.values())],
                    "rooms": [
                        _as_seen(room, person)
                        for room in newest(world.chats.rooms.values())
                        if not room.migrated_to
                    ],
                    "messages": [
                        message | apps.as_text(message) | {"tappable": apps.tappable(message)}
                        for message in newest(chat.messages.values())
                    ],
                    "refundable": [
                        charge.id
                        for charge in newest(world.stars.charges.values())
                        if not charge.refunded
                    ],
                    "updates": [self._listed(update, waiting) for update in world.updates.recent],
                }
            )

    def _listed(self, update: Json, waiting: set[int]) -> Json:
        updates, id = self._world.updates, update["update_id"]
        state = "delivered" if id in updates.acknowledged else "not delivered"
        answer = self._world.presses.answers.get(update.get("callback_query", {}).get("id"))
        text, url = apps.shown_of(answer or {})
        return {
            "update": update,
            "state": "waiting" if id in waiting else state,
            "wanted": updates.wanted(kind_of(update)),
            "times": updates.times_queued[id],
            "answer": answer and {"text": text, "url": url},
        }

    async def _act(self, request: web.Request) -> web.Response:
        try:
            # Another site's page cannot send this type without a preflight, which nothing answers.
            if request.content_type != "application/json":
                raise ValueError("An action is sent as application/json")
            action = msgspec.json.decode(await request.read(), type=Action)
            with self._world.lock:
                result = self._apply(action)
            if action.do == "checkout":
                person = Person(self._world, self._person(action))
                result = {"answer": await asyncio.to_thread(person.wait_checkout, result)}
        except (ValueError, msgspec.DecodeError, Refusal) as error:
            return web.json_response({"error": str(error)}, status=400)
        return web.json_response(result)

    def _apply(self, action: Action) -> Json:
        world = self._world
        match action.do:
            case "open":
                return self._open(action.person)
            case "add_person":
                return self._add_person(action.text.strip()).as_user()
            case "redeliver" | "renumber":
                return self._redeliver(action)
            case "refund":
                if action.text not in world.stars.charges:
                    raise ValueError("No such charge")
                return world.refund(world.stars.charges[action.text], deliver=True)
            case "promote_bot":
                return Rooms(world).set_bot_status(self._room(action).id, "administrator")
            case "demote_bot":
                return Rooms(world).set_bot_status(self._room(action).id, "member")
            case "delete":
                Rooms(world).delete_message(action.chat, action.message)
                return {}
        person = Person(world, self._person(action))
        match action.do:
            case "set_language":
                if not LANGUAGE_CODE.fullmatch(code := action.text.strip().lower()):
                    raise ValueError("A language is a code such as de or pt-br")
                person.language_code = code or None
                return {}
            case "tap":
                return person.tap(self._message(action), action.text)
            case "follow":
                return self._follow(person, action.text, action.to)
            case "set_username":
                world.chats.name(self._person(action), _username(action.text))
                return {}
            case "get_premium" | "end_premium":
                person.set_premium(action.do == "get_premium")
                return {}
            case "forward":
                return person.forward(self._message(action), action.to)
            case "say" | "send_photo" | "send_document":
                return self._send(person, action)
            case "create_channel" | "create_group":
                return self._create(action).as_chat()
            case "add_bot":
                return person.add_bot(action.chat)
            case "remove_bot":
                return person.remove_bot(action.chat)
            case "press_reply_button":
                keys = (key for key in person.reply_buttons if key["text"] == action.text)
                if (request := next(keys, {}).get("request_chat")) and not action.to:
                    return self._choices(person, request)
                return person.press_reply_button(action.text, chat_id=action.to)
            case "press":
                return person.press(action.text, self._message(action))
            case "block":
                return person.block()
            case "unblock":
                return person.unblock()
            case "join":
                return person.join(action.chat)
            case "leave":
                return person.leave(action.chat)
            case "checkout":
                return person.checkout(self._message(action))
            case "charge":
                return person.charge(self._message(action), action.deliver)

    def _send(self, person: Person, action: Action) -> Json:
        text, entities = markers.parse(action.text.strip())
        replied = self._message(action) if action.message else None
        if action.do == "say":
            if not text.strip():
                raise ValueError("A message cannot be empty")
            return person.say(text, action.chat, replied, entities=entities)
        if len(text) > MAX_CAPTION_CHARACTERS:
            raise ValueError(f"A caption has at most {MAX_CAPTION_CHARACTERS} characters")
        if action.do == "send_photo":
            return person.send_photo(action.file, text, replied, entities)
        return person.send_document(
            action.file, action.name, text, reply_to=replied, entities=entities
        )

    def _create(self, action: Action) -> Chat:
        # Telegram's limit on a title.
        if not 1 <= len(title := action.text.strip()) <= 128:
            raise ValueError("A title has 1 to 128 characters")
        rooms = self._world.chats.rooms
        id = next(id for id in itertools.count(FIRST_OWN_CHAT_ID, -1) if id not in rooms)
        type = "channel" if action.do == "create_channel" else "supergroup"
        Rooms(self._world).add_chat(id, type, title, _username(action.name), owner=action.person)
        return rooms[id]

    def _choices(self, person: Person, request: Json) -> Json:
        """What the app's picker lists. The page sends the action again, with the choice."""
        chats = self._world.chats
        who = chats.people[person.id]
        fitting = [room for room in chats.rooms.values() if not adding.flaw_of(room, who, request)]
        return {
            "choices": [room.as_chat() for room in newest(fitting)],
            "kind": "channel" if request["chat_is_channel"] else "group",
        }

    def _follow(self, person: Person, url: str, picked: int) -> Json:
        """The result says which chat the app then shows, and what it tells the person."""
        chats = self._world.chats
        if invited := invitation(url, self._world.bot["username"]):
            if not picked:
                return self._choices(person, invited.request)
            person.follow(url, chat_id=picked)
            return {"says": f"You have added the bot to {chats.known(picked).name}."}
        if start_payload(url, self._world.bot["username"]) is not None:
            return person.follow(url) | {"opens": person.id}
        match destination(url):
            case ("share", draft) if GROUP_ID in chats.rooms:
                if person.id not in chats.rooms[GROUP_ID].members:
                    person.join(GROUP_ID)
                person.say(draft, GROUP_ID)
                return {"opens": GROUP_ID}
            case ("boost", name) if room := chats.get(name):
                person.boost(room.id)
                return {"says": f"You have boosted {room.name}."}
            case ("open", name) if room := chats.get(name):
                return {"opens": room.id}
        raise ValueError(f"In Telegram this opens {url}")

    def _open(self, person_id: int) -> Json:
        """Give a newcomer somebody to play and a channel to look at."""
        chats = self._world.chats
        furnish(chats)
        recent = (each for each in reversed(chats.people.values()) if not each.from_the_past)
        person = chats.people.get(person_id) or next(recent, None)
        return (person or self._add_person("Guest")).as_user()

    def _add_person(self, name: str) -> Chat:
        # Telegram's limit on a first name.
        if not 1 <= len(name) <= 64:
            raise ValueError("A name has 1 to 64 characters")
        chats = self._world.chats
        id = next(id for id in itertools.count(FIRST_PERSON_ID) if id not in chats.people)
        return chats.add(id, "private", name, None)

    def _redeliver(self, action: Action) -> Json:
        updates = self._world.updates
        update = next((u for u in updates.recent if u["update_id"] == action.update), None)
        if update is None:
            raise ValueError("That update is no longer listed")
        if action.do == "renumber":
            return updates.issue(kind_of(update), update[kind_of(update)], deliver=True)
        updates.add(update)
        return update

    def _person(self, action: Action) -> Chat:
        if person := self._world.chats.people.get(action.person):
            return person
        raise ValueError("No such person")

    def _room(self, action: Action) -> Chat:
        if room := self._world.chats.rooms.get(action.chat):
            return room
        raise ValueError("No such group or channel")

    def _message(self, action: Action) -> Json:
        if message := self._world.chats.known(action.chat).messages.get(action.message):
            return message
        raise ValueError("No such message")
