"""One POST to an endpoint. It knows no model."""

import asyncio
import os
import socket
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import aiohttp

from pools.webhooks import addresses, signing
from pools.webhooks.calls import BODY_SECONDS, TIMEOUT_SECONDS, Answer, Letter

BODY_BYTES = 1000
# Dibs closes an idle connection sooner than any common server would.
IDLE_SECONDS = 1.5
HEADERS = {"User-Agent": "Dibs", "Content-Type": "application/json", "Accept-Encoding": "identity"}


class RefusedAddress(OSError):
    pass


def new_session() -> aiohttp.ClientSession:
    """It uses no proxy, behind which the address that is connected to could not be checked."""
    connector = aiohttp.TCPConnector(
        ssl=ssl.create_default_context(),
        limit=0,
        keepalive_timeout=IDLE_SECONDS,
        socket_factory=_socket_if_allowed,
    )
    return aiohttp.ClientSession(
        connector=connector,
        headers=HEADERS,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
    )


async def post(session: aiohttp.ClientSession, letter: Letter) -> Answer:
    if refusal := addresses.refusal_of_url(letter.url):
        return Answer(0, error=refusal)
    started = time.monotonic()
    headers = signing.headers(letter.secrets, letter.uid, int(time.time()), letter.body)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            response = await session.post(
                letter.url, data=letter.body, headers=headers, allow_redirects=False
            )
    except Exception as error:
        return Answer(time.monotonic() - started, error=_cause_of(error))
    async with response:
        reply = await _start_of(response.content)
    seconds, status = time.monotonic() - started, response.status
    if status // 100 == 2:
        return Answer(seconds, status)
    note = ", a redirect, which Dibs does not follow" if status // 100 == 3 else ""
    asks_to_wait = status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
    wait = seconds_to_wait(response.headers.get("Retry-After", "")) if asks_to_wait else 0
    return Answer(seconds, status, f"It answered {status}{note}.", reply, wait)


def seconds_to_wait(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0


def _socket_if_allowed(target: tuple[Any, ...]) -> socket.socket:
    """This checks the very address that is connected to, so a second lookup cannot differ."""
    family, kind, protocol, _, (address, *_) = target
    if refusal := addresses.refusal_of_address(address):
        raise RefusedAddress(refusal)
    return socket.socket(family, kind, protocol)


async def _start_of(body: aiohttp.StreamReader) -> str:
    read = b""
    with suppress(Exception):
        async with asyncio.timeout(BODY_SECONDS):
            while len(read) < BODY_BYTES and (more := await body.read(BODY_BYTES - len(read))):
                read += more
    return read.decode(errors="replace").replace("\0", " ")


def _cause_of(error: Exception) -> str:
    """The library's own words can quote the URL, or whatever the other side sent."""
    match error:
        case TimeoutError():
            return f"No answer came in {TIMEOUT_SECONDS} s."
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "it is not valid")
            return f"Its certificate was refused: {why.rstrip('.')}."
        case aiohttp.ClientSSLError():
            return "No TLS connection could be made."
        case aiohttp.ClientConnectorDNSError():
            return "Its name could not be looked up."
        case aiohttp.ClientConnectorError(os_error=RefusedAddress() as refusal):
            return str(refusal)
        case aiohttp.ClientConnectorError(os_error=cause):
            return f"No connection: {os.strerror(cause.errno) if cause.errno else cause}."
        case aiohttp.ClientConnectionError():
            return "It closed the connection without an answer."
        case aiohttp.ClientResponseError():
            return "Its answer was not HTTP, or its headers were too long."
    return f"The call failed with a {type(error).__name__}."
