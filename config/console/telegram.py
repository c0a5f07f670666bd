"""The page on which an operator links their own Telegram account."""

from typing import Any

import segno
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from bot import identity
from bot.operators import linking
from bot.operators.cards import may
from pools.admin.display import moment, name_of

QR_SCALE = 5


def page(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not isinstance(user, User) or not may(user, "counts"):
        raise PermissionDenied
    if "unlink" in request.POST:
        linking.unlink_own(user)
        messages.success(request, "No Telegram account is linked to your login now.")
        return redirect("admin:telegram")
    context: dict[str, Any] = {"may_pause": may(user, "pause"), "sees_guests": may(user, "guests")}
    if (link := linking.link_of(user)) and link.holder:
        context |= {
            "holder": link.holder,
            "name": name_of(link.holder),
            "since": moment(link.linked_at),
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
