"""What all public pages share: the reader's language, the frame, the cache and the errors.

No page touches a session or sets a cookie, so all readers of one language can get the same copy.
"""

import gzip
import threading
from collections.abc import Callable
from functools import wraps
from hashlib import sha256
from http import HTTPStatus
from typing import Any, TypeVar

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.cache import get_conditional_response, patch_vary_headers
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from bot.public import texts
from bot.words.values import runs_from_the_right
from bot.words.voice import Voice
from pools.draws.downloads import takes_gzip
from pools.languages import spoken_language

T = TypeVar("T")
View = Callable[..., HttpResponseBase]

# Both are short, so that a seal, a call-off or an erasure shows within seconds.
SHARED_SECONDS = 2
briefly_cached = cache_control(public=True, max_age=5)
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; form-action 'self'"

_building = threading.Lock()


def public_view(view: Callable[..., HttpResponse]) -> View:
    @wraps(view)
    def deliver(request: HttpRequest, **route: str) -> HttpResponse:
        return delivered(request, view(request, **route))

    return require_safe(briefly_cached(vary_on_headers("Accept-Language")(deliver)))


def delivered(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """A 304 for a reader who has these very bytes, and text packed for one who can unpack it."""
    etag = response.headers.get("ETag") or _etag_of(response)
    if unchanged := get_conditional_response(request, etag):
        response = unchanged
    elif _is_text(response) and takes_gzip(request):
        response.content = getattr(response, "packed", b"") or gzip.compress(response.content, 1)
        response["Content-Encoding"] = "gzip"
    response["ETag"] = etag
    patch_vary_headers(response, ["Accept-Encoding"])
    return response


def shared(build: Callable[..., T], *args: str) -> T:
    """The result of `build(*args)`, which this process works out once for all who ask just now.

    Readers who find it missing wait for one of them to build it, so however many there are, they
    take one database connection from a rush.
    """
    # The arguments come from an address, so they may be too long or too odd for a key.
    key = sha256(ascii([build.__module__, build.__name__, *args]).encode()).hexdigest()
    found: T | None = cache.get(key)
    if found is None:
        with _building:
            if (found := cache.get(key)) is None:
                cache.set(key, found := _finished(build(*args)), SHARED_SECONDS)
    return found


def _finished(built: T) -> T:
    """Do for all readers of a response what `delivered` would otherwise do for each."""
    if isinstance(built, HttpResponse):
        built["ETag"] = _etag_of(built)
        vars(built)["packed"] = gzip.compress(built.content, 6) if _is_text(built) else b""
    return built


def _etag_of(response: HttpResponse) -> str:
    return f'W/"{sha256(response.content).hexdigest()[:32]}"'


def _is_text(response: HttpResponse) -> bool:
    return response["Content-Type"].startswith("text/")


def language_of(request: HttpRequest) -> str:
    """That of the link, or else of the browser. Empty if Dibs speaks neither."""
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    tags = [request.GET.get("lang", ""), *(tag for tag, weight in accepted if weight)]
    return next(filter(None, (spoken_language(tag[:12]) for tag in tags)), "")


def render(template: str, language: str, context: dict[str, Any]) -> HttpResponse:
    frame = {
        "language": language,
        "languages": settings.LANGUAGES,
        "direction": "rtl" if runs_from_the_right(language) else "ltr",
    }
    headers = {"Content-Language": language, "Content-Security-Policy": POLICY}
    return HttpResponse(render_to_string(f"public/{template}", frame | context), headers=headers)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The same for a pool that has no page as for one that does not exist."""
    voice = _voice_for(request)
    words = {"title": voice.plain(texts.NOT_FOUND), "advice": voice.plain(texts.NOT_FOUND_ADVICE)}
    response = render("not_found.html", voice.language, words)
    response.status_code = HTTPStatus.NOT_FOUND
    return response


def too_many_requests(request: HttpRequest) -> str:
    return _voice_for(request).plain(texts.TOO_MANY_REQUESTS)


def _voice_for(request: HttpRequest) -> Voice:
    return Voice(language_of(request) or settings.DIBS_LANGUAGE)
