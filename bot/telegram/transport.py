"""One POST to the Bot API. All threads share one event loop, so hundreds can be in flight."""

import asyncio
import atexit
import io
import json
import os
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from functools import cache, partial
from http import HTTPStatus
from types import SimpleNamespace
from typing import Any, TypeVar

import aiohttp
from aiohttp_socks import ProxyConnector

from bot.telegram import proxies
from bot.telegram.files import File, Form
from bot.telegram.outcomes import Outcome, Verdict, judge

# Telegram is near or it is down; and a call that never connected is safe to make again.
CONNECT_TIMEOUT = 5.0
# A reset on a connection that the server closed while idle looks like a lost answer, and would
# make a message unknown. Idle connections are dropped before any server would do that.
IDLE_CONNECTION_SECONDS = 4.0

T = TypeVar("T")

_starting = threading.Lock()


def start_post(
    url: str,
    token: str,
    params: dict[str, Any],
    timeout: float,
    not_before: float,
    proxy: str = "",
    when_connected: Callable[[], Awaitable[None]] | None = None,
) -> Future[Outcome]:
    with _starting:
        loop, session = _runtime(os.getpid(), proxy)
    posting = _post(session, url, token, params, timeout, not_before, proxy, when_connected)
    return asyncio.run_coroutine_threadsafe(posting, loop)


def start_download(url: str, timeout: float, proxy: str) -> Future[Outcome]:
    """The result is the file's bytes. An error never quotes the address, which holds the token."""
    with _starting:
        loop, session = _runtime(os.getpid(), proxy)

    async def download() -> Outcome:
        limits = aiohttp.ClientTimeout(total=timeout)
        try:
            async with session.get(url, timeout=limits, allow_redirects=False) as answer:
                if answer.status == HTTPStatus.OK:
                    return Outcome(Verdict.SENT, result=await answer.read())
                cause = f"HTTP {answer.status}"
        except Exception as error:
            cause = type(error).__name__
        return Outcome(Verdict.UNREACHABLE, error=cause)

    return asyncio.run_coroutine_threadsafe(download(), loop)


def start_directly(request: Callable[[aiohttp.ClientSession], Coroutine[Any, Any, T]]) -> Future[T]:
    """Make a request of another server on the same loop, through no proxy."""
    with _starting:
        loop, session = _runtime(os.getpid(), "")
    return asyncio.run_coroutine_threadsafe(request(session), loop)


async def _post(
    session: aiohttp.ClientSession,
    url: str,
    token: str,
    params: dict[str, Any],
    timeout: float,
    not_before: float,
    proxy: str,
    when_connected: Callable[[], Awaitable[None]] | None,
) -> Outcome:
    if not token:
        return Outcome(Verdict.UNAUTHORIZED, error="TELEGRAM_BOT_TOKEN is not set")
    await asyncio.sleep(not_before - time.time())
    started = time.monotonic()
    request = SimpleNamespace(has_left=False, when_connected=when_connected)
    limits = aiohttp.ClientTimeout(total=timeout, connect=min(CONNECT_TIMEOUT, timeout * 0.8))
    try:
        async with session.post(
            url, **_body(params), timeout=limits, allow_redirects=False, trace_request_ctx=request
        ) as answer:
            return judge(answer.status, await answer.read(), time.monotonic() - started)
    except Exception as error:
        # The kind of error cannot tell: a reset by a proxy looks the same before and after.
        verdict = Verdict.UNKNOWN if request.has_left else Verdict.UNREACHABLE
        detail = str(error).replace(url, "the Bot API").replace(token.partition(":")[2], "[hidden]")
        cause = f"{type(error).__name__}: {detail or f'no answer in {timeout:g} s'}"
        if proxy:
            cause = f"Through the proxy {proxies.address(proxy)}: {proxies.quote(cause, proxy)}"
        return Outcome(verdict, time.monotonic() - started, error=cause[:500])


def _body(params: dict[str, Any]) -> dict[str, Any]:
    """JSON, unless there is a file. In a form, whatever is no text or file is JSON by itself."""
    if not isinstance(params, Form) and not any(isinstance(v, File) for v in params.values()):
        return {"json": params}
    form = aiohttp.FormData()
    for name, value in params.items():
        if isinstance(value, File):
            form.add_field(name, io.BytesIO(value.content), filename=value.name)
        else:
            form.add_field(name, value if isinstance(value, str) else json.dumps(value))
    return {"data": form}


async def _note_leaving(_session: object, trace: SimpleNamespace, _headers: object) -> None:
    """aiohttp calls this once it has a connection or tunnel, before it writes the first byte."""
    if not (request := trace.trace_request_ctx):
        return  # It is not for Telegram.
    if request.when_connected:
        await request.when_connected()
    request.has_left = True


@cache
def _runtime(pid: int, proxy: str) -> tuple[asyncio.AbstractEventLoop, aiohttp.ClientSession]:
    """One for each process: a forked child inherits no threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="telegram", daemon=True).start()

    async def connect() -> aiohttp.ClientSession:
        # Always a tunnel, also for http://. A proxy that forwards a request answers 502 whether
        # or not the request arrived, while a tunnel that fails has carried nothing.
        connector = partial(ProxyConnector.from_url, proxy) if proxy else aiohttp.TCPConnector
        tracing = aiohttp.TraceConfig()
        tracing.on_request_headers_sent.append(_note_leaving)
        return aiohttp.ClientSession(
            connector=connector(limit=0, keepalive_timeout=IDLE_CONNECTION_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            trace_configs=[tracing],
        )

    session = asyncio.run_coroutine_threadsafe(connect(), loop).result()

    @atexit.register
    def close() -> None:
        if os.getpid() == pid:
            asyncio.run_coroutine_threadsafe(session.close(), loop).result(timeout=5)

    return loop, session
