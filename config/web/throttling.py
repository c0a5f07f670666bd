"""A limit for each address on the routes that a stranger can reach.

Each process counts by itself, in memory: a flood must not become writes to the database.
"""

import math
import threading
import time
from http import HTTPStatus
from ipaddress import IPv6Address, IPv6Network
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from ipware import get_client_ip

from bot.public.pages import too_many_requests
from pools.api.base import KeyedView

MINUTE = 60
# Telegram and the platform must always get through.
UNLIMITED = {"webhook", "healthz"}
# Each has a count of its own, so that a crowd on one shared address shuts out no operator.
COUNTED_APART = {"metrics", "admin:login"}

_counting = threading.Lock()


class Middleware(MiddlewareMixin):
    """A new route is limited unless it is the console's or needs an API key."""

    def process_view(self, request: HttpRequest, view: Any, *route: Any) -> HttpResponse | None:
        assert request.resolver_match
        name = request.resolver_match.view_name
        is_keyed = issubclass(getattr(view, "cls", object), KeyedView)
        if name not in COUNTED_APART and (
            name in UNLIMITED or name.startswith("admin:") or is_keyed
        ):
            return None
        count = name if name in COUNTED_APART else "public"
        if not (wait := _seconds_to_wait(f"{count}/{client_address(request)}")):
            return None
        response = HttpResponse(
            too_many_requests(request),
            "text/plain; charset=utf-8",
            HTTPStatus.TOO_MANY_REQUESTS,
            # A checker on another site should be able to read why it has no proof.
            headers={"Retry-After": str(wait), "Access-Control-Allow-Origin": "*"},
        )
        add_never_cache_headers(response)
        # Django would log a line for each, and the flood would fill the disk instead.
        response._has_been_logged = True  # type: ignore[attr-defined]
        return response


def client_address(request: HttpRequest) -> str | None:
    """The address that the throttles and the lockout count. One customer has a whole IPv6 /64."""
    found, _ = get_client_ip(
        request,
        proxy_count=settings.AXES_IPWARE_PROXY_COUNT,
        request_header_order=settings.AXES_IPWARE_META_PRECEDENCE_ORDER,
    )
    if not found or ":" not in found:
        return found
    address = IPv6Address(found)
    # A server that listens on IPv6 sees every IPv4 client inside one and the same /64.
    return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False).network_address)


def _seconds_to_wait(key: str) -> int:
    """Count a request, or say in how many seconds there is room for one.

    A minute's worth may come at once, and room returns at an even pace.
    """
    counts, pace = caches["throttle"], MINUTE / settings.PUBLIC_RATE
    with _counting:
        now = time.monotonic()
        ahead: float = max(counts.get(key, now) - now, 0) + pace
        # The margin allows for rounding in the sum of a minute's steps.
        if ahead > MINUTE + 0.001:
            return math.ceil(ahead - MINUTE)
        counts.set(key, now + ahead, MINUTE)
    return 0
