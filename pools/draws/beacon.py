"""Fetching a round. No relay is trusted: the first whose answer verifies is as good as any."""

import asyncio
import json
from http import HTTPStatus

from django.conf import settings

from pools.draws import quicknet

TIMEOUT_SECONDS = 4.0
# A round is about 200 bytes.
MAX_BYTES = 4096


class Unavailable(Exception):
    """No relay gave the round. The text says what each did."""


def fetch(round: int, key: str) -> str:
    """The round's signature, verified under the key."""
    return asyncio.run(_from_any(round, key))


async def _from_any(round: int, key: str) -> str:
    failures = []
    asked = [_from(relay, proxy, round, key) for relay, proxy in settings.BEACON_RELAYS.items()]
    tasks = [asyncio.create_task(each) for each in asked]
    try:
        for answer in asyncio.as_completed(tasks):
            try:
                return await answer
            except Unavailable as failure:
                failures.append(str(failure))
    finally:
        # This also keeps asyncio from logging a failure that came too late to matter.
        for task in tasks:
            task.cancel()
    raise Unavailable("; ".join(sorted(failures)))


async def _from(relay: str, proxy: str, round: int, key: str) -> str:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            status, body = await _get(f"{relay}/{quicknet.CHAIN_HASH}/public/{round}", proxy)
    except TimeoutError:
        raise Unavailable(f"{relay} did not answer in time") from None
    except Exception as error:
        # The kind alone: the text may quote a proxy's login, or a stranger's bytes.
        raise Unavailable(f"{relay} could not be reached ({type(error).__name__})") from None
    if status != HTTPStatus.OK:
        raise Unavailable(f"{relay} answered HTTP {status}")
    try:
        signature = json.loads(body)["signature"].lower()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unavailable(f"{relay} sent something that is not a round") from None
    if not quicknet.is_signed(round, signature, key):
        raise Unavailable(f"{relay} sent a signature that does not verify")
    return str(signature)


async def _get(url: str, proxy: str) -> tuple[int, bytes]:
    # Loaded here, since most processes never fetch a round.
    import aiohttp
    from aiohttp_socks import ProxyConnector

    connector = ProxyConnector.from_url(proxy, rdns=True) if proxy else None
    plain = {"Accept-Encoding": "identity"}
    async with (
        aiohttp.ClientSession(connector=connector, auto_decompress=False) as session,
        session.get(url, headers=plain, allow_redirects=False) as response,
    ):
        try:
            await response.content.readexactly(MAX_BYTES + 1)
        except asyncio.IncompleteReadError as whole:
            return response.status, whole.partial
        return response.status, b""
