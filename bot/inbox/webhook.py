"""The view that Telegram posts updates to.

A claim goes on from here, in a batch with others, to `recording.py`, which inserts its `SeenUpdate`
and queues its reply. In between, `bot/claims/routes.py` calls `pools/claiming.py`, and
`pools/books.py` takes the slot.
"""

import hmac
import json
import logging
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.views.decorators.csrf import csrf_exempt

from bot.inbox.intake import PATIENCE, NotStored, shared_intake
from bot.inbox.recording import Answer
from bot.telegram.updates import NotAnUpdate, parse_update
from pools.kit import probing

logger = logging.getLogger(__name__)

# Twice the largest update that Telegram can queue.
MAX_BYTES = 1024 * 1024
# After this long with no update stored, PostgreSQL is asked whether it is there.
DOUBT_SECONDS = 1.0

_stored_at = 0.0


@csrf_exempt
def webhook(request: HttpRequest) -> HttpResponse:
    """A 200 means that the update is committed. Its body answers a press or a checkout."""
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    secret = request.META.get("HTTP_X_TELEGRAM_BOT_API_SECRET_TOKEN", "")
    if not hmac.compare_digest(secret.encode(), settings.TELEGRAM_WEBHOOK_SECRET.encode()):
        return _refuse(403, "The secret token is wrong.")
    body = request.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        return _refuse(413, "An update is at most 1 MiB.")
    try:
        update = parse_update(body)
        answer = wait_for_commit(shared_intake().submit(update))
    except NotAnUpdate as error:
        return _refuse(400, f"Not an update: {error}.")
    except NotStored as cause:
        logger.warning("update %s was answered with 503: %s", update.id, cause)
        return _refuse(503, "The update could not be stored. Deliver it again.")
    return HttpResponse(json.dumps(answer) if answer else "{}", "application/json")


def wait_for_commit(stored: Future[Answer]) -> Answer:
    """If this raises NotStored, the update may still commit later. Its redelivery will find that.

    The wait ends early only if PostgreSQL refuses a connection. Silence proves nothing, because a
    server that is merely overloaded can take many seconds to let a new connection in.
    """
    global _stored_at
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            answer = stored.result(min(DOUBT_SECONDS, deadline - time.monotonic()))
        except TimeoutError:
            if time.monotonic() >= deadline:
                raise NotStored(f"it was not committed within {PATIENCE:g} s") from None
            if connection.vendor == "postgresql" and (cause := _refusal_while_waiting(stored)):
                raise NotStored(f"the database is away: {cause}") from None
        else:
            _stored_at = time.monotonic()
            return answer


def _refusal_while_waiting(stored: Future[Answer]) -> str:
    since = time.monotonic() - DOUBT_SECONDS
    if _stored_at > since:
        return ""
    probe = probing.probe(connection.get_connection_params())
    either: list[Future[Any]] = [stored, probe]
    wait(either, DOUBT_SECONDS, FIRST_COMPLETED)
    if stored.done() or _stored_at > since or not probe.done():
        return ""
    return probe.result().partition("\n")[0]


def _refuse(status: int, why: str) -> HttpResponse:
    return HttpResponse(f"{why}\n", "text/plain", status)
