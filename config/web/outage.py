import sys
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.views import defaults

from pools.kit.jobs import is_passing


def server_error(request: HttpRequest) -> HttpResponse:
    """A database that is away is no fault in Dibs, and a later request may succeed."""
    error = sys.exception()
    if isinstance(error, Exception) and is_passing(error):
        text = "The database is busy or away. Try again in a moment.\n"
        headers = {"Retry-After": "1"}
        return HttpResponse(text, "text/plain", HTTPStatus.SERVICE_UNAVAILABLE, headers=headers)
    return defaults.server_error(request)
