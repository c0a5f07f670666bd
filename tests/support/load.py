"""A crowd at the webhook, as Telegram brings it: one request at a time on each open connection.

It writes prepared bytes to bare sockets, so that it leaves the processor to the server.
"""

import asyncio
import json
import re
import time
from dataclasses import dataclass, field

import uvloop

from bot.sandbox.queries import PRESS_DEADLINE

CHANNEL = -1001000000001
ANSWER = b"answerCallbackQuery"
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def _person(user_id):
    return {"id": user_id, "first_name": f"Person {user_id}", "username": f"person{user_id}"}


def command(update_id, user_id, text, message_id=1):
    message = {
        "message_id": message_id,
        "from": {**_person(user_id), "is_bot": False, "language_code": "en"},
        "chat": {**_person(user_id), "type": "private"},
        "date": int(time.time()),
        "text": text,
        "entities": [{"offset": 0, "length": len(text.split()[0]), "type": "bot_command"}],
    }
    return {"update_id": update_id, "message": message}


def channel_press(update_id, user_id, slug):
    channel = {"id": CHANNEL, "title": "Drops", "type": "channel"}
    post = {
        "message_id": 7,
        "sender_chat": channel,
        "chat": channel,
        "date": int(time.time()),
        "text": "Game keys\n\n5000 of 5000 left",
        "reply_markup": {
            "inline_keyboard": [[{"text": "Claim", "callback_data": f"claim:{slug}"}]]
        },
    }
    query = {
        "id": str(update_id),
        "from": {**_person(user_id), "is_bot": False, "language_code": "en"},
        "message": post,
        "chat_instance": "-8273645019283746501",
        "data": f"claim:{slug}",
    }
    return {"update_id": update_id, "callback_query": query}


@dataclass
class Load:
    seconds: float = 0.0
    # In the order of the updates.
    statuses: list = field(default_factory=list)
    bodies: list = field(default_factory=list)
    latencies: list = field(default_factory=list)
    # The seconds from the start of the load until Telegram would have each answer.
    answered_at: list = field(default_factory=list)

    @property
    def rate(self):
        return len(self.statuses) / self.seconds

    @property
    def answers_to_presses(self):
        return [body for body in self.bodies if ANSWER in body]

    @property
    def answers_seen(self):
        """Those that came in time, given that the whole crowd pressed at the start."""
        answers = zip(self.bodies, self.answered_at, strict=True)
        return [body for body, at in answers if ANSWER in body and at <= PRESS_DEADLINE]

    @property
    def p99(self):
        return sorted(self.latencies)[int(len(self.latencies) * 0.99)]


def deliver(port, secret, updates, connections, round_trip=0.0):
    """Post each update once, in order, over this many connections."""
    head = (
        "POST /telegram/webhook/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        f"X-Telegram-Bot-Api-Secret-Token: {secret}\r\nContent-Length: %d\r\n\r\n"
    ).encode()
    bodies = (json.dumps(update).encode() for update in updates)
    requests = [head % len(body) + body for body in bodies]
    load = Load(0.0, *([None] * len(requests) for _ in range(4)))
    unsent = enumerate(requests)

    async def connection(began):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for index, request in unsent:
            started = time.perf_counter()
            writer.write(request)
            headers = await reader.readuntil(b"\r\n\r\n")
            if length := _LENGTH.search(headers):
                load.bodies[index] = await reader.readexactly(int(length[1]))
            else:
                load.bodies[index] = await reader.readuntil(b"0\r\n\r\n")
            load.statuses[index] = int(headers[9:12])
            load.latencies[index] = time.perf_counter() - started
            load.answered_at[index] = time.perf_counter() - began + round_trip
            if round_trip:
                await asyncio.sleep(round_trip)
        writer.close()

    async def crowd():
        started = time.perf_counter()
        await asyncio.gather(*(connection(started) for _ in range(connections)))
        load.seconds = time.perf_counter() - started

    uvloop.run(crowd())
    return load
