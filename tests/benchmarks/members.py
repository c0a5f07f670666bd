"""A Bot API for which everybody is a member. Unlike the sandbox, it costs almost no processor."""

import sys

import uvloop
from aiohttp import web

from tests.support.load import CHANNEL

BOT = {"id": 4242, "is_bot": True, "first_name": "Dibs", "username": "dibs_bot"}
RESULTS = {
    "getMe": BOT,
    "getChat": {"id": CHANNEL, "type": "channel", "title": "Drops"},
    "getChatMember": {"status": "creator", "user": BOT, "is_anonymous": False},
}


async def answer(request):
    await request.read()
    return web.json_response({"ok": True, "result": RESULTS[request.match_info["method"]]})


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/{token}/{method}", answer)
    loop = uvloop.new_event_loop()
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, loop=loop)
