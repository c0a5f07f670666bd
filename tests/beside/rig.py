"""A webhook server in the other bot's place, and a forwarder in the test's own thread."""

import json
import threading
from concurrent.futures import wait
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bot.beside.forwarder import Forwarder

SECRET = "the-other-bots-secret"
PATH = "/hook/123456:its-token"


class OtherBot:
    def __init__(self, dibs, settings):
        self.dibs, self.forwarder = dibs, Forwarder()
        # Every body that came, and the updates among them that were accepted.
        self.bodies, self.updates = [], []
        # A status may be a function of the update.
        self.status, self.headers, self.reply = 200, {}, b""
        other = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                other._answer(self)

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 200

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{PATH}"
        settings.DIBS_FORWARD_URL, settings.DIBS_FORWARD_SECRET = self.url, SECRET

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        update = json.loads(body.decode(errors="replace"))
        self.bodies.append(body)
        status = self.status(update) if callable(self.status) else self.status
        if (request.path, request.headers["X-Telegram-Bot-Api-Secret-Token"]) != (PATH, SECRET):
            status = 401
        if status == 200:
            self.updates.append(update)
        request.send_response(status)
        for name, value in {**self.headers, "Content-Length": len(self.reply)}.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(self.reply)

    def replies(self, content_type, body):
        self.headers, self.reply = {"Content-Type": content_type}, body

    def drain(self):
        """Forward until nothing more can go now."""
        self.forwarder.step()
        while self.forwarder.in_flight:
            wait(self.forwarder.in_flight)
            self.forwarder.step()

    def gets(self, update):
        """Deliver an update to Dibs, and say whether the other bot got it."""
        before = len(self.updates)
        self.answer = self.dibs.post(update)
        self.dibs.drain()
        self.drain()
        assert self.updates[before:] in ([], [update])
        return bool(self.updates[before:])

    def say(self, person, text, **options):
        return self.gets(person.say(text, deliver=False, **options))

    @property
    def texts(self):
        return [update["message"]["text"] for update in self.updates if "message" in update]
