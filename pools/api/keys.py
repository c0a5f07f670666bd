"""Making, checking, throttling and revoking API keys."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.db.models import Case, F, Q, Value, When
from django.http import HttpRequest
from django.utils import timezone

from pools.models import ApiKey

# The prefix lets a person, or a scanner for leaked secrets, see what the string is.
PREFIX = "dibs_"
# Five random characters tell keys apart, and leave over 220 bits unknown.
HINT_LENGTH = len(PREFIX) + 5
# `settings.API_RATE` counts requests a minute.
WINDOW = timedelta(minutes=1)


def issue(key: ApiKey) -> str:
    """Save a new key and return its secret, which is stored nowhere."""
    secret = PREFIX + secrets.token_urlsafe(32)
    key.digest = _digest(secret)
    key.hint = secret[:HINT_LENGTH]
    key.full_clean()
    key.save(force_insert=True)
    return secret


def revoke(key: ApiKey) -> bool:
    """False if it was already revoked."""
    return bool(ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()))


def authenticate(request: HttpRequest) -> ApiKey | None:
    """The live key that the request's `Authorization: Bearer` header holds."""
    match request.META.get("HTTP_AUTHORIZATION", "").split():
        case [scheme, secret] if scheme.lower() == "bearer" and secret.isascii():
            live = ApiKey.objects.filter(digest=_digest(secret), revoked_at=None)
            return live.select_related("access").first()
    return None


def admit(key: ApiKey) -> bool:
    """Count a request, unless the key has used up its minute. One update checks and counts."""
    now = timezone.now()
    lapsed = Q(window_ends_at__lte=now)
    has_room = lapsed | Q(window_requests__lt=settings.API_RATE)
    return bool(
        ApiKey.objects.filter(has_room, pk=key.pk).update(
            window_requests=Case(When(lapsed, then=1), default=F("window_requests") + 1),
            window_ends_at=Case(When(lapsed, then=Value(now + WINDOW)), default="window_ends_at"),
            last_used_at=now,
        )
    )


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so salt and a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
