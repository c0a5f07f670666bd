"""Another server, on loopback, that keeps the webhooks it is sent."""

import json
import ssl
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.support.servers import require


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes
    status: int | None = None

    @property
    def data(self):
        return json.loads(self.body)["data"]

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        call = Call(self.path, dict(self.headers), self.rfile.read(length))
        if len(call.body) < length:
            return
        self.server.calls.append(call)
        answer = self.server.answer(call)
        if callable(answer):
            self.close_connection = True
            with suppress(OSError):
                answer(self.wfile)
            return
        call.status, headers, body = answer if isinstance(answer, tuple) else (answer, {}, b"")
        self.send_response(call.status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """`answer(call)` gives a status, `(status, headers, body)`, or a writer of raw bytes."""

    request_queue_size = 128

    def __init__(self, answer=lambda call: 204, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.calls, self.connections = answer, [], 0
        self.closing = threading.Event()
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}/hook"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def verify_request(self, request, address):
        self.connections += 1
        return True

    def handle_error(self, request, address):
        """A caller that is killed, or has had enough, resets its connections."""

    def hang(self, call):
        return lambda stream: self.closing.wait()

    @property
    def accepted(self):
        return [call for call in self.calls if call.status in (200, 204)]

    @property
    def types(self):
        """Of the accepted events, in the order of the ledger."""
        events = sorted((call.data for call in self.accepted), key=lambda data: data["id"] or 0)
        return [data["type"] for data in events]


def self_signed(folder):
    """A file with a key and a certificate for 127.0.0.1."""
    path, openssl = folder / "loopback.pem", require("openssl", "apt install openssl")
    flags = "req -x509 -newkey ed25519 -nodes -subj /CN=loopback -keyout - -addext"
    command = [openssl, *flags.split(), "subjectAltName=IP:127.0.0.1"]
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path
