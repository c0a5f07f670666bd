"""A form that is sent twice, by a reload or a double click, is acted on once.

Every form in the admin carries a token of its own (`config.console.tags`). The request that stores
a receipt for that token and those values goes ahead, and any other is told what came of it.

A view has acted if it redirects, or reports success in a message. Any other page, such as a form
with errors or a preview, gives the receipt back. A page that reports success can say where a
repeat should lead, in its Content-Location header.
"""

import json
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from time import sleep
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from config.console.tags import TOKEN_FIELD
from config.models import Receipt

# Logins hold values that were made with this, so it stays the same if the module moves.
SALT = "config.console.once"

# This is twice as long as a login lasts. After the next login, the form's CSRF token is void.
KEPT = timedelta(days=28)
# How long after the first request a repeat still waits for its result.
PATIENCE = timedelta(seconds=15)
POLL_SECONDS = 0.05

REPEATED = "This form was sent twice, and Dibs acted only on the first."
UNFINISHED = (
    "This form was sent twice. The first is still being carried out, or was cut short, and the "
    "second did nothing. Check what has been done before you try again."
)
FAILED = "It ended in an error, perhaps half-way. Check what has been done before you try again."


def once(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST" or not request.POST.get(TOKEN_FIELD):
            return view(request, *args, **kwargs)
        key = _key_of(request)
        if earlier := _take_or_await(key):
            return _repeat(request, earlier)
        receipt = Receipt.objects.filter(key=key)
        unread = len(_messages_of(request))
        try:
            response = view(request, *args, **kwargs)
        except (BadRequest, Http404, PermissionDenied, SuspiciousOperation):
            receipt.delete()
            raise
        except Exception:
            receipt.update(leads_to=reverse("admin:index"), said=[(messages.ERROR, FAILED)])
            raise
        said = _messages_of(request)[unread:]
        if "Location" in response or any(level == messages.SUCCESS for level, _ in said):
            page = response.get("Location") or response.get("Content-Location")
            receipt.update(leads_to=page or request.get_full_path(), said=said)
        else:
            receipt.delete()
        return response

    return guarded


def prune() -> None:
    Receipt.objects.filter(created_at__lt=timezone.now() - KEPT).delete()


def _key_of(request: HttpRequest) -> str:
    """The digest covers the form's values too. It is keyed, since one may be a password."""
    files = [(name, [(f.name, f.size) for f in sent]) for name, sent in request.FILES.lists()]
    sent = json.dumps([request.user.pk, request.path, sorted(request.POST.lists()), files])
    key, *earlier = (
        salted_hmac(SALT, sent, secret, algorithm="sha256").hexdigest()
        for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    )
    # A login outlasts a change of the key, and so does the form in its browser.
    return Receipt.objects.filter(key__in=earlier).values_list("key", flat=True).first() or key


def _take_or_await(key: str) -> Receipt | None:
    """None if this request may act. It commits first, so a crash cannot make room for a repeat."""
    while True:
        receipt, taken = Receipt.objects.get_or_create(key=key)
        if taken:
            return None
        if receipt.leads_to or timezone.now() > receipt.created_at + PATIENCE:
            return receipt
        sleep(POLL_SECONDS)


def _repeat(request: HttpRequest, first: Receipt) -> HttpResponse:
    messages.warning(request, REPEATED if first.leads_to else UNFINISHED)
    waiting = _messages_of(request)
    for level, text in first.said:
        if (level, text) not in waiting:
            messages.add_message(request, level, text)
    return HttpResponseRedirect(first.leads_to or reverse("admin:index"))


def _messages_of(request: HttpRequest) -> list[tuple[int, str]]:
    """Reading them would otherwise count as having shown them."""
    storage: Any = messages.get_messages(request)
    used = storage.used
    found = [(message.level, str(message)) for message in storage]
    storage.used = used
    return found
