"""A client that checks every result against aiogram's types, and a webhook to deliver to."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.conformance import check_result

INVOICE = {
    "title": "Seat",
    "description": "One seat",
    "payload": "order-1",
    "currency": "XTR",
    "prices": [{"label": "Seat", "amount": 25}],
}


def keyboard(**action):
    return {"reply_markup": {"inline_keyboard": [[{"text": "Go", **action}]]}}


class Client:
    def __init__(self, sandbox):
        # Plain HTTP needs no certificates, and loading them is most of a short test's time.
        self.http = httpx.Client(
            base_url=f"{sandbox.url}/bot{sandbox.token}/", trust_env=False, verify=False, timeout=10
        )

    def post(self, method, **params):
        return self.http.post(method, json=params)

    def __call__(self, method, **params):
        body = self.post(method, **params).json()
        assert body["ok"], body
        check_result(method, body["result"])
        return body["result"]

    def refusal(self, method, **params):
        response = self.post(method, **params)
        assert response.json()["error_code"] == response.status_code
        return f"{response.status_code} {response.json()['description']}"


class Hook(ThreadingHTTPServer):
    """Set `respond` to a function from an update to (status, headers, JSON body or None)."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HookHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests = []
        self.updates = []
        self.respond = lambda update: (200, {}, None)

    @property
    def texts(self):
        return [update["message"]["text"] for update in self.updates]


class HookHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        update = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.client_address, self.headers))
        self.server.updates.append(update)
        status, headers, reply = self.server.respond(update)
        body = json.dumps(reply).encode() if reply else b""
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
