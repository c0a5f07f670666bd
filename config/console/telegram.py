"""The page on which an operator links their own Telegram account, and the one that /login opens."""

from typing import Any

import segno
from django.contrib import admin, auth, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from bot import identity
from bot.operators import access, linking, login, notices
from bot.operators.models import Preferences
from pools.admin.display import moment, name_of
from pools.errors import Refused

QR_SCALE = 5


def page(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not isinstance(user, User) or not access.may(user, "counts"):
        raise PermissionDenied
    link = linking.link_of(user)
    if request.POST.keys() & {"unlink", "login", "notices"}:
        try:
            messages.success(request, _change(request, user, is_linked=bool(link)))
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect("admin:telegram")
    context: dict[str, Any] = {"may_make": access.may(user, "new")}
    if link and link.holder:
        chosen = Preferences.of(user).topics
        context |= {
            "link": link,
            "holder": link.holder,
            "name": name_of(link.holder),
            "since": moment(link.linked_at),
            "topics": [
                (each.value, each.label, each in chosen) for each in notices.topics_for(user)
            ],
        }
    elif request.method == "POST":
        code = linking.invite(user)
        url = identity.deep_link(identity.profile().username, code)
        qr_code = url and segno.make_qr(url).png_data_uri(scale=QR_SCALE)
        context |= {"code": code, "url": url, "qr_code": qr_code}
        minutes = linking.INVITATION_LASTS.seconds // 60
        messages.success(request, f"The link works once, within {minutes} minutes.")
    context |= admin.site.each_context(request) | {"title": "Your Telegram account"}
    return TemplateResponse(request, "admin/telegram.html", context)


def _change(request: HttpRequest, user: User, *, is_linked: bool) -> str:
    if "unlink" in request.POST:
        linking.unlink_own(user)
        return "No Telegram account is linked to your login now."
    if not is_linked:
        raise Refused("No Telegram account is linked to your login any more, so nothing was saved.")
    if "login" in request.POST:
        linking.allow_login(user, allowed := request.POST["login"] == "on")
        return "/login now works for your account." if allowed else "/login is switched off."
    notices.choose(user, request.POST.getlist("topic"))
    return "Your notices are saved."


@never_cache
def enter(request: HttpRequest) -> HttpResponse:
    """Telegram and other programs fetch a link to show a preview, so only the button logs in."""
    link = login.link_opened_by(request.GET.get("key", ""))
    if link and request.method == "POST" and login.use_up(link):
        # A session that had passed its second factor must not excuse this login from one.
        auth.logout(request)
        auth.login(request, link.user, "django.contrib.auth.backends.ModelBackend")
        access.note(link.user, link.user, "Logged in by a link from Telegram.")
        return redirect("admin:second_step")
    account = link.user if link and request.method != "POST" else None
    context = admin.site.each_context(request) | {"title": "Log in", "account": account}
    return TemplateResponse(request, "admin/enter.html", context, status=200 if account else 403)
