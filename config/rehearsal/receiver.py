"""A backend that takes a rehearsal's outgoing webhooks, and the check of what it got."""

import json
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from config.rehearsal.processes import LOOPBACK

# An event's id in the ledger, the id by which a receiver knows a repeat, and the event's kind.
Delivery = tuple[int, str, str]


@dataclass
class WebhookRecords:
    # The kind of each event in the ledger, by its id.
    ledger: dict[int, str]
    received: Counter[Delivery]


class Receiver(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}/"
        self.received: list[Delivery] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *request: object) -> None:
        """A worker that is killed leaves half a request."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Receiver

    def do_POST(self) -> None:
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["data"]
        self.server.received.append((event["id"], self.headers["webhook-id"], event["kind"]))
        self.send_response_only(204)
        self.end_headers()


def wrong_deliveries(records: WebhookRecords | None) -> Iterator[str]:
    """An event may come twice, but then under one id."""
    if not records:
        return
    ways = Counter(event_id for event_id, _, _ in records.received)
    for event_id in records.ledger.keys() - ways.keys():
        yield f"event {event_id} was never delivered"
    for event_id, _, kind in records.received:
        if records.ledger.get(event_id) != kind:
            yield f"event {event_id} was delivered as {kind}, which the ledger does not have"
        elif ways[event_id] > 1:
            yield f"event {event_id} was delivered under {ways[event_id]} ids"
