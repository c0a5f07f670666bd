"""Requests under other names than that of PUBLIC_URL."""

from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.urls import reverse

from config.monitoring.health import healthz

Handler = Callable[[HttpRequest], HttpResponse]


def middleware(get_response: Handler) -> Handler:
    health_path = reverse("healthz")

    def by_host(request: HttpRequest) -> HttpResponse:
        try:
            host, _ = split_domain_port(request.get_host())
        except DisallowedHost:
            # A platform checks health under whatever address it has given the process.
            return healthz(request) if request.path == health_path else _unlisted(request)
        response = get_response(request)
        if response.cookies and not request.is_secure() and _is_further(host):
            # A browser drops a secure cookie that comes over HTTP, so nobody could log in there.
            for cookie in response.cookies.values():
                cookie["secure"] = ""
        return response

    return by_host


def _is_further(host: str) -> bool:
    return bool(settings.FURTHER_HOSTS) and host != urlsplit(settings.PUBLIC_URL).hostname


def _unlisted(request: HttpRequest) -> HttpResponse:
    host, _ = split_domain_port(request.headers.get("Host", ""))
    text = (
        f"Dibs does not answer under the name {host}. If that name is yours, add it to "
        "DIBS_ALLOWED_HOSTS and restart Dibs.\n"
        if host
        else "The Host header holds no name that DIBS_ALLOWED_HOSTS could list.\n"
    )
    headers = {"X-Content-Type-Options": "nosniff"}
    return HttpResponse(text, "text/plain", HTTPStatus.BAD_REQUEST, headers=headers)
