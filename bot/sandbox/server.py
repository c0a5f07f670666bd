"""An aiohttp application on a loopback port and a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Coroutine

from aiohttp import web

HOST = "127.0.0.1"
# A sender with hundreds of connections opens them all at once.
BACKLOG = 2048
# Longer than any client keeps an idle connection, so that the sandbox causes no reset unasked.
KEEP_ALIVE_SECONDS = 3600


def bind(port: int) -> socket.socket:
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        bound.bind((HOST, port))
    except OSError:
        bound.close()
        raise
    return bound


class Server:
    def __init__(self, app: web.Application, port: int) -> None:
        self._socket = bind(port)
        self.port: int = self._socket.getsockname()[1]
        # No access log: every URL holds the token.
        self._runner = web.AppRunner(app, access_log=None, keepalive_timeout=KEEP_ALIVE_SECONDS)
        self._listener: asyncio.Server | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="sandbox", daemon=True)
        self._thread.start()
        self._wait_for(self._runner.setup())
        self.accept()

    def accept(self) -> None:
        self._wait_for(self._accept())

    def refuse(self) -> None:
        self._wait_for(self._refuse())

    def stop(self) -> None:
        self._wait_for(self._shut_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._socket.close()

    def _wait_for(self, work: Coroutine[None, None, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _accept(self) -> None:
        assert self._runner.server
        if self._listener is None:
            self._listener = await self._loop.create_server(
                self._runner.server, sock=self._socket, backlog=BACKLOG
            )

    async def _refuse(self) -> None:
        assert self._runner.server
        if self._listener is None:
            return
        self._listener.close()
        self._listener = None
        # Bound but not listening: connections are refused, and the port stays ours.
        self._socket = bind(self.port)
        for connection in self._runner.server.connections:
            connection.force_close()
        # A transport closes its socket on the loop's next turn.
        await asyncio.sleep(0)

    async def _shut_down(self) -> None:
        await self._refuse()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._runner.cleanup()
