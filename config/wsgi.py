import os
from collections.abc import Iterable
from typing import Any

from django.core.handlers.wsgi import WSGIRequest
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
site = get_wsgi_application()

from bot.inbox.webhook import webhook  # noqa: E402

WEBHOOK_PATH = reverse("webhook")


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """The webhook has no session, cookie or database connection, so it skips the middleware."""
    if environ["PATH_INFO"] != WEBHOOK_PATH:
        return site(environ, start_response)
    response = webhook(WSGIRequest(environ))
    start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
    return [response.content]
