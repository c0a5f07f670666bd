import sys
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.views import defaults

from pools.kit.errors import describe_outage, is_transient


def server_error(request: HttpRequest) -> HttpResponse:
    """A database that is away is no fault in Dibs, and a later request may succeed.

    Django has logged the error by now.
    """
    error = sys.exception()
    if error and is_transient(error):
        text = f"{describe_outage(error)} Try again in a moment.\n"
        headers = {"Retry-After": "1"}
        return HttpResponse(text, "text/plain", HTTPStatus.SERVICE_UNAVAILABLE, headers=headers)
    return defaults.server_error(request)
