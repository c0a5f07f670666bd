"""The Bot API's HTTP endpoint: authorise, apply any fault, run the method, keep the record."""

import asyncio
import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec
from aiohttp import web

from bot.sandbox.calls import Call, CallLog
from bot.sandbox.delivery import Delivery
from bot.sandbox.faults import Cut, Error, Stall
from bot.sandbox.methods import METHODS
from bot.sandbox.wire import Json, Refusal, read_params
from bot.sandbox.world import World


class Api:
    def __init__(self, world: World, token: str, latency: float) -> None:
        self.token = token
        self.latency = latency
        self.log = CallLog()
        self.delivery = Delivery(world, self._run_webhook_reply)
        self._world = world
        self._methods: dict[str, Callable[[Json], object]] = {
            **{name: partial(method, world) for name, method in METHODS.items()},
            "setWebhook": self.delivery.set_webhook,
            "deleteWebhook": self.delivery.delete_webhook,
            "getWebhookInfo": self.delivery.get_webhook_info,
        }
        # Telegram ignores the case of a method's name.
        self.names = {name.lower(): name for name in (*self._methods, "getUpdates")}

    async def handle(self, request: web.Request) -> web.Response:
        name = request.match_info["method"]
        call = Call(self.names.get(name.lower(), name), {}, 0, time.monotonic(), accepted=False)
        try:
            call.params = await read_params(request)
            if request.match_info["token"] != self.token:
                raise Refusal(401, "Unauthorized")
            if name.lower() not in self.names:
                raise Refusal(404, "Not Found: method not found")
        except Refusal as refusal:
            call.status, call.refusal = refusal.code, refusal.description
            self.log.add(call)
            return refusal.response()
        with self._world.lock:
            fault = self._world.faults.for_call(call.method, call.params)

        # A call that waits is on record while it waits; any other only once its record is whole.
        held_back = isinstance(fault, Stall) and not fault.accepted
        waits = held_back or call.method == "getUpdates"
        if waits:
            self.log.add(call)
        if isinstance(fault, Stall) and held_back:
            await asyncio.sleep(fault.seconds)
        response = web.Response()
        if fault is None or fault.accepted or (held_back and request.transport):
            response = await self._run(call, request)
        if isinstance(fault, Error):
            response = fault.response()
            call.status = fault.code
        elif isinstance(fault, Cut):
            call.status = 0
        if not waits:
            self.log.add(call)

        stalled = fault.seconds if isinstance(fault, Stall) and fault.accepted else 0
        if delay := self.latency + stalled:
            await asyncio.sleep(delay)
        if isinstance(fault, Cut) and request.transport:
            reset(request.transport)
        return response

    async def download(self, request: web.Request) -> web.Response:
        world = self._world
        files = world.photos if request.match_info["kind"] == "photos" else world.documents
        with world.lock:
            content = files.content(request.match_info["name"])
        if content is None or request.match_info["token"] != self.token:
            return Refusal(404, "Not Found").response()
        return web.Response(body=content, content_type="application/octet-stream")

    async def close(self, app: web.Application) -> None:
        with self._world.lock:
            self.delivery.close()

    async def _run(self, call: Call, request: web.Request) -> web.Response:
        result: object
        try:
            if call.method == "getUpdates":
                result = await self.delivery.get_updates(
                    call.params, connected=lambda: request.transport is not None
                )
            else:
                with self._world.lock:
                    result = self._methods[call.method](call.params)
        except Refusal as refusal:
            call.status, call.refusal = refusal.code, refusal.description
            return refusal.response()
        call.status, call.accepted = 200, True
        return web.json_response({"ok": True, "result": result})

    def _run_webhook_reply(self, body: bytes) -> None:
        """Run the method in a webhook's response. The bot never learns the result."""
        params: Json = {}
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            params = msgspec.json.decode(body, type=dict)
        name = self.names.get(str(params.pop("method", "")).lower())
        if name not in METHODS or name.startswith("get"):
            return
        call = Call(name, params, 200, time.monotonic(), accepted=True, in_webhook_response=True)
        with self._world.lock:
            try:
                self._methods[name](params)
            except Refusal as refusal:
                call.status, call.accepted, call.refusal = refusal.code, False, refusal.description
            self.log.add(call)


def reset(transport: asyncio.Transport) -> None:
    # Lingering for no time makes the close a TCP reset, not an orderly end.
    linger = struct.pack("ii", 1, 0)
    transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
    transport.abort()
