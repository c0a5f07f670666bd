import os
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
site = get_wsgi_application()

from bot.inbox.webhook import MAX_BYTES, webhook  # noqa: E402
from config.web import bodies  # noqa: E402
from pools.kit.tables import rows  # noqa: E402

WEBHOOK_PATH = reverse("webhook")
# The largest file that any page takes, and the form round it.
LARGEST_BODY = rows.MAX_BYTES + settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """The webhook has no session, cookie or database connection, so it skips the middleware."""
    is_webhook = environ["PATH_INFO"] == WEBHOOK_PATH
    if bodies.is_chunked(environ):
        with bodies.measured(environ, MAX_BYTES if is_webhook else LARGEST_BODY) as whole:
            return application(whole, start_response)
    if not is_webhook:
        return site(environ, start_response)
    response = webhook(WSGIRequest(environ))
    start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
    return [response.content]
