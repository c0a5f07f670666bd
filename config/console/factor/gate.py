"""A session that still owes its second factor has no user.

So no page needs a check of its own, and none can forget one: each treats that session as a
stranger's and sends it to the login page, which asks for the code.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import django_otp
from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject
from django_otp.plugins.otp_totp.models import TOTPDevice

from config.console.factor import devices

Handler = Callable[[HttpRequest], HttpResponse]


def middleware(get_response: Handler) -> Handler:
    """Goes after django-otp's. It is lazy, so that a public page never touches the session."""

    def guard(request: Any) -> HttpResponse:
        request.user_by_password = request.user
        request.user = SimpleLazyObject(partial(_admitted, request.user))
        request.auser = sync_to_async(partial(_admitted, request.user_by_password))
        return get_response(request)

    return guard


def waiting_user(request: Any) -> User | None:
    """Whoever has given their password in this session, and has yet to give or set up a code."""
    user = request.user_by_password
    return user if user.is_authenticated and not request.user.is_authenticated else None


def admit(request: Any, authenticator: TOTPDevice) -> None:
    """The session counts for as long as this authenticator does, even after a backup code."""
    # Whoever knew the session's key before must not share in the code.
    request.session.cycle_key()
    request.user = request.user_by_password
    django_otp.login(request, authenticator)


def _admitted(user: Any) -> Any:
    if user.is_anonymous or user.is_verified():
        return user
    owes_a_code = settings.REQUIRE_2FA or devices.authenticator_of(user)
    return AnonymousUser() if owes_a_code else user
