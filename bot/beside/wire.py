"""One POST to the other bot, as Telegram would make it, and the method in its reply."""

import json
import os
import re
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote

import aiohttp
from django.conf import settings

from bot.telegram.files import File, Form
from bot.telegram.transport import start_directly

# These three are Telegram's own. The last is its largest upload, with room for the other fields.
TIMEOUT = 60.0
MAX_RETRY_AFTER = 3600
MAX_REPLY_BYTES = 51 * 1024 * 1024
CONNECT_TIMEOUT = 3.0
# Telegram would not run these from a reply either.
_NOT_IN_A_REPLY = re.compile(r"get.*|setwebhook|deletewebhook|close|logout", re.IGNORECASE)
_FROM_A_PROXY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)


@dataclass(frozen=True, slots=True)
class Call:
    method: str
    params: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Handover:
    status: int | None = None
    # Empty if the other bot has the update. It never quotes the address, which may hold the token.
    error: str = ""
    retry_after: int = 0
    call: Call | None = None
    # Why the reply cannot be carried out.
    flaw: str = ""

    @property
    def is_down(self) -> bool:
        """As opposed to a refusal of this one update."""
        return self.status is None or self.status in _FROM_A_PROXY


class _Unusable(ValueError):
    pass


def hand_over(body: bytes, timeout: float = TIMEOUT) -> Future[Handover]:
    return start_directly(partial(_post, body, timeout))


async def _post(body: bytes, timeout: float, session: aiohttp.ClientSession) -> Handover:
    headers = {"Content-Type": "application/json"}
    if settings.DIBS_FORWARD_SECRET:
        headers["X-Telegram-Bot-Api-Secret-Token"] = settings.DIBS_FORWARD_SECRET
    try:
        async with session.post(
            settings.DIBS_FORWARD_URL,
            data=body,
            headers=headers,
            timeout=aiohttp.ClientTimeout(total=timeout, connect=CONNECT_TIMEOUT),
            allow_redirects=False,
        ) as reply:
            return await _judge(reply)
    except Exception as error:
        return Handover(error=_cause(error))


async def _judge(reply: aiohttp.ClientResponse) -> Handover:
    if not HTTPStatus.OK <= reply.status < HTTPStatus.MULTIPLE_CHOICES:
        asked = reply.headers.get("Retry-After", "")
        wait = min(int(asked[:9]), MAX_RETRY_AFTER) if asked.isdecimal() else 0
        return Handover(reply.status, f"It answered {reply.status}.", wait)
    # From here on the other bot has the update, and must not get it again.
    try:
        return Handover(reply.status, call=_call_in(await _fields_of(reply)))
    except _Unusable as flaw:
        return Handover(reply.status, flaw=str(flaw))
    except Exception as error:
        return Handover(reply.status, flaw=f"unreadable: {type(error).__name__}")


async def _fields_of(reply: aiohttp.ClientResponse) -> dict[str, Any]:
    match reply.content_type:
        case "application/json":
            content = (await _read(reply.content.readany, MAX_REPLY_BYTES)).strip()
            fields = json.loads(content or b"{}")
            return fields if isinstance(fields, dict) else {}
        case "application/x-www-form-urlencoded":
            content = await _read(reply.content.readany, MAX_REPLY_BYTES)
            return Form(parse_qsl(content.decode(), keep_blank_values=True))
        case "multipart/form-data":
            return await _parts_of(aiohttp.MultipartReader(reply.headers, reply.content))
    return {}


async def _parts_of(reader: aiohttp.MultipartReader) -> Form:
    form, room = Form(), MAX_REPLY_BYTES
    while isinstance(part := await reader.next(), aiohttp.BodyPartReader):
        content = await _read(part.read_chunk, room)
        room -= len(content)
        value = File(unquote(part.filename), content) if part.filename else content.decode()
        form[part.name or ""] = value
    return form


async def _read(next_chunk: Any, most: int) -> bytes:
    content = bytearray()
    while chunk := await next_chunk():
        content += chunk
        if len(content) > most:
            raise _Unusable("larger than Telegram takes")
    return bytes(content)


def _call_in(fields: dict[str, Any]) -> Call | None:
    if not (method := fields.pop("method", None)):
        return None
    if not (isinstance(method, str) and re.fullmatch("[A-Za-z]{1,64}", method)):
        raise _Unusable("its `method` is no method's name")
    if _NOT_IN_A_REPLY.fullmatch(method):
        raise _Unusable(f"{method}: not allowed in a reply")
    return Call(method, fields)


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "It did not answer in time."
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "Its host name was not found."
    if isinstance(error, aiohttp.ClientSSLError):
        return "TLS failed: check its certificate, and that it speaks HTTPS."
    if isinstance(error, OSError) and (error.errno or 0) > 0:
        return f"{os.strerror(error.errno or 0)}."
    return f"The connection failed: {type(error).__name__}."
