"""Serving an aiogram bot that Dibs is measured against. Run two on one port for two processes."""

import json
import os
import sys

import asyncpg
import uvloop
from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.webhook.aiohttp_server import SimpleRequestHandler
from aiohttp import web

CONNECTIONS = int(os.environ.get("BASELINE_CONNECTIONS", 8))


async def application(dispatcher):
    async def keep_session_as_it_is(connection):
        """asyncpg's default spends a round trip on a reset that nothing here needs."""

    dispatcher["db"] = await asyncpg.create_pool(
        os.environ["DATABASE_URL"],
        min_size=CONNECTIONS,
        max_size=CONNECTIONS,
        reset=keep_session_as_it_is,
    )
    session = AiohttpSession(api=TelegramAPIServer.from_base(os.environ["TELEGRAM_API_URL"]))
    bot = Bot(os.environ["TELEGRAM_BOT_TOKEN"], session)

    class Handler(SimpleRequestHandler):
        def _build_response_writer(self, bot, result):
            """The default builds a multipart body, even when there is nothing to say."""
            if not result:
                return b"{}"
            fields = result.model_dump(exclude_none=True)
            return json.dumps({"method": result.__api_method__, **fields}).encode()

    app = web.Application()
    secret = os.environ["TELEGRAM_WEBHOOK_SECRET"]
    handler = Handler(dispatcher, bot, handle_in_background=False, secret_token=secret)
    handler.register(app, path="/telegram/webhook/")
    return app


def serve(dispatcher):
    web.run_app(
        application(dispatcher),
        host="127.0.0.1",
        port=int(sys.argv[1]),
        reuse_port=True,
        access_log=None,
        loop=uvloop.new_event_loop(),
    )
