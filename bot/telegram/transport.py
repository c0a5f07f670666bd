"""One POST to the Bot API. All threads share one event loop, so hundreds can be in flight."""

import asyncio
import atexit
import os
import threading
import time
from concurrent.futures import Future
from functools import cache
from typing import Any

import aiohttp

from bot.telegram.outcomes import Outcome, Verdict, judge

# Telegram is near or it is down; and a call that never connected is safe to make again.
CONNECT_TIMEOUT = 5.0
# A reset on a connection that the server closed while idle looks like a lost answer, and would
# make a message unknown. Idle connections are dropped before any server would do that.
IDLE_CONNECTION_SECONDS = 4.0

_starting = threading.Lock()


def start_post(
    url: str, token: str, params: dict[str, Any], timeout: float, not_before: float
) -> Future[Outcome]:
    with _starting:
        loop, session = _runtime(os.getpid())
    posting = _post(session, url, token, params, timeout, not_before)
    return asyncio.run_coroutine_threadsafe(posting, loop)


async def _post(
    session: aiohttp.ClientSession,
    url: str,
    token: str,
    params: dict[str, Any],
    timeout: float,
    not_before: float,
) -> Outcome:
    if not token:
        return Outcome(Verdict.UNAUTHORIZED, error="TELEGRAM_BOT_TOKEN is not set")
    await asyncio.sleep(not_before - time.time())
    started = time.monotonic()
    # The connect limit must fire first: only it proves that nothing was sent.
    limits = aiohttp.ClientTimeout(total=timeout, connect=min(CONNECT_TIMEOUT, timeout * 0.8))
    try:
        async with session.post(url, json=params, timeout=limits, allow_redirects=False) as answer:
            return judge(answer.status, await answer.read(), time.monotonic() - started)
    except Exception as error:
        connecting = isinstance(
            error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
        )
        verdict = Verdict.UNREACHABLE if connecting else Verdict.UNKNOWN
        detail = str(error).replace(url, "the Bot API").replace(token.partition(":")[2], "[hidden]")
        cause = f"{type(error).__name__}: {detail or f'no answer in {timeout:g} s'}"
        return Outcome(verdict, time.monotonic() - started, error=cause[:500])


@cache
def _runtime(pid: int) -> tuple[asyncio.AbstractEventLoop, aiohttp.ClientSession]:
    """One for each process: a forked child inherits no threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="telegram", daemon=True).start()

    async def connect() -> aiohttp.ClientSession:
        pool = aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_CONNECTION_SECONDS)
        return aiohttp.ClientSession(connector=pool, cookie_jar=aiohttp.DummyCookieJar())

    session = asyncio.run_coroutine_threadsafe(connect(), loop).result()

    @atexit.register
    def close() -> None:
        if os.getpid() == pid:
            asyncio.run_coroutine_threadsafe(session.close(), loop).result(timeout=5)

    return loop, session
