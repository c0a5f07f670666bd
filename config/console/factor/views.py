"""The second step of a login, and the pages on which an operator manages their own factor."""

import textwrap
import time
from base64 import b32encode
from collections.abc import Callable
from functools import wraps
from typing import Any

import segno
from django.conf import settings
from django.contrib import admin, auth, messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_otp.plugins.otp_totp.models import TOTPDevice, default_key

from config.console.factor import devices, gate
from config.console.factor.forms import CodeForm, EnrolmentForm, PasswordForm
from pools.errors import Refused

View = Callable[..., HttpResponse]

# In the session, and not the account: whoever else has the password must not see the same key.
PENDING_KEY = "second factor: key"
CODES_SHOWN_UNTIL = "second factor: codes shown until"
# Long enough to find a pen, or to reload the page.
SHOWING_SECONDS = 15 * 60
# Fewer are the owner's own slips.
SUSPICIOUS_WRONG_CODES = 3


def urls(admin_view: Callable[[View], View]) -> list[URLPattern]:
    def own(view: Callable[[HttpRequest, User], HttpResponse]) -> View:
        return admin_view(sensitive_post_parameters()(lambda request: view(request, request.user)))

    return [
        path("login/code/", _before_admission(second_step), name="second_step"),
        path("login/cancel/", cancel, name="cancel_login"),
        path("second-factor/", own(overview), name="factor"),
        path("second-factor/set-up/", own(set_up), name="factor_set_up"),
        path("second-factor/codes/", own(backup_codes), name="factor_codes"),
        path("second-factor/codes/renew/", own(renew), name="factor_renew"),
        path("second-factor/turn-off/", own(turn_off), name="factor_turn_off"),
    ]


def onward(request: HttpRequest, name: str) -> HttpResponse:
    """To another step, which keeps the page that the operator was going to."""
    wanted = request.GET.get("next")
    return redirect(reverse(f"admin:{name}", query={"next": wanted} if wanted else None))


def _before_admission(view: Callable[[HttpRequest, User], HttpResponse]) -> View:
    @never_cache
    @sensitive_post_parameters()
    @wraps(view)
    def for_the_waiting(request: HttpRequest) -> HttpResponse:
        if user := gate.waiting_user(request):
            return view(request, user)
        if request.user.is_authenticated:
            return redirect(_destination(request, "admin:index"))
        return onward(request, "login")

    return for_the_waiting


def second_step(request: HttpRequest, user: User) -> HttpResponse:
    if not devices.authenticator_of(user):
        return set_up(request, user)
    form = CodeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            passed = devices.check(user, form.cleaned_data["code"])
        except Refused as reason:
            form.add_error("code", str(reason))
        else:
            gate.admit(request, passed.authenticator)
            _remark_on(request, user, passed)
            return redirect(_destination(request, "admin:index"))
    return _page(request, "code", "Enter your code", form=form, account=user)


def _remark_on(request: HttpRequest, user: User, passed: devices.Passed) -> None:
    if passed.by_backup_code:
        left = len(devices.backup_codes_of(user))
        messages.warning(
            request,
            f"You have {left} backup code{pluralize(left)} left. Under “Second factor” you can "
            "make new ones, or move to another phone.",
        )
    if passed.wrong_codes >= SUSPICIOUS_WRONG_CODES:
        messages.warning(
            request,
            f"{passed.wrong_codes} wrong codes were tried since your last login. If that was not "
            "you, somebody has your password: change it.",
        )


@require_POST
def cancel(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("admin:login")


def overview(request: HttpRequest, user: User) -> HttpResponse:
    state = {"app": devices.authenticator_of(user), "left": len(devices.backup_codes_of(user))}
    return _page(request, "overview", "Second factor", **state)


def set_up(request: HttpRequest, user: User) -> HttpResponse:
    # Only an authenticator that this session has passed may be replaced from it.
    passed = getattr(request.user, "otp_device", None)
    draft = TOTPDevice(user=user, key=request.session.setdefault(PENDING_KEY, default_key()))
    form = EnrolmentForm(request, user)
    if form.is_valid():
        try:
            app = devices.enrol(user, draft.key, form.cleaned_data["code"], replacing=passed)
        except Refused as reason:
            form.add_error("code", str(reason))
        else:
            del request.session[PENDING_KEY]
            gate.admit(request, app)
            _record(request, user, "The second factor is set up.")
            return _show_codes(request)
    return _page(
        request,
        "set_up",
        "Move to another phone" if passed else "Set up a second factor",
        form=form,
        account=user,
        replaces=bool(passed),
        link=draft.config_url,
        picture=segno.make(draft.config_url).svg_data_uri(light="white", omitsize=True),
        key=" ".join(textwrap.wrap(b32encode(draft.bin_key).decode(), 4)),
    )


def backup_codes(request: HttpRequest, user: User) -> HttpResponse:
    if request.method == "POST" or request.session.get(CODES_SHOWN_UNTIL, 0) < time.time():
        request.session.pop(CODES_SHOWN_UNTIL, None)
        return redirect(_destination(request, "admin:factor"))
    half = devices.BACKUP_LENGTH // 2
    codes = [f"{code[:half]}-{code[half:]}" for code in devices.backup_codes_of(user)]
    return _page(request, "codes", "Save your backup codes", codes=codes)


def renew(request: HttpRequest, user: User) -> HttpResponse:
    if not devices.authenticator_of(user):
        return redirect("admin:factor")
    if (form := PasswordForm(request, user)).is_valid():
        devices.renew_backup_codes(user)
        _record(request, user, "New backup codes have replaced the old ones.")
        return _show_codes(request)
    warning = "The backup codes that you have now will stop working."
    return _page(request, "confirm", "Make new backup codes", form=form, warning=warning)


def turn_off(request: HttpRequest, user: User) -> HttpResponse:
    if settings.REQUIRE_2FA or not devices.authenticator_of(user):
        return redirect("admin:factor")
    if (form := PasswordForm(request, user)).is_valid():
        devices.remove(user)
        _record(request, user, "The second factor is turned off.")
        return redirect("admin:factor")
    warning = "Your password alone will be enough to log in."
    return _page(request, "confirm", "Turn off the second factor", form=form, warning=warning)


def _show_codes(request: HttpRequest) -> HttpResponse:
    request.session[CODES_SHOWN_UNTIL] = time.time() + SHOWING_SECONDS
    return onward(request, "factor_codes")


def _record(request: HttpRequest, user: User, what: str) -> None:
    LogEntry.objects.log_actions(user.pk, User.objects.filter(pk=user.pk), CHANGE, what)
    messages.success(request, what)


def _destination(request: HttpRequest, otherwise: str) -> str:
    wanted = request.GET.get("next", "")
    is_local = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if is_local else reverse(otherwise)


def _page(request: HttpRequest, name: str, title: str, **context: Any) -> HttpResponse:
    context |= {"title": title, "required": settings.REQUIRE_2FA}
    site = admin.site.each_context(request)
    return TemplateResponse(request, f"admin/factor/{name}.html", site | context)
