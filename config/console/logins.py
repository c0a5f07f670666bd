from ipaddress import ip_address

from django.http import HttpRequest
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle


def client_address(request: HttpRequest) -> str | None:
    """The address that the outermost of `settings.PROXIES` proxies saw, for the login throttle.

    Whatever stands before it in X-Forwarded-For is the client's own word.
    """
    try:
        return str(ip_address(BaseThrottle().get_ident(Request(request))))
    except ValueError:
        return request.META.get("REMOTE_ADDR") or None
