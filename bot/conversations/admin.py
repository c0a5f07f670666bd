"""The list of what people have written, and the conversation on a person's page."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from bot.admin.masking import without_codes
from bot.conversations.models import Remark
from bot.conversations.writing import can_be_written_to, write_to
from bot.telegram.markup import Text
from pools.admin.display import moment, name_of, page_of
from pools.admin.forms import LinesField
from pools.admin.people import NEWEST, HolderAdmin
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, actor_of, badge, limits_on
from pools.models import Holder

# With the line that says whom it is from, this fits in a message.
LONGEST_TEXT = 3900
EXCERPT_CHARACTERS = 120


def _visible_text(remark: Remark, request: HttpRequest) -> str:
    text = without_codes(remark.text, remark.holder.telegram_id or 0, request)
    return f"(A photo, which is in Telegram.) {text}" if remark.photo else text


@admin.register(Remark)
class RemarkAdmin(ReadOnlyAdmin[Remark]):
    section = "Messages"
    list_display_links = None
    list_select_related = ["holder"]
    fields = ["holder", "at"]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        @admin.display(description="text")
        def excerpt(remark: Remark) -> str:
            return Truncator(_visible_text(remark, request)).chars(EXCERPT_CHARACTERS)

        return ["person", "written_by", excerpt, "when"]

    def person(self, remark: Remark) -> str:
        link = '<a href="{}#conversation"><bdi>{}</bdi></a>'
        return format_html(link, page_of(remark.holder), name_of(remark.holder))

    def written_by(self, remark: Remark) -> str:
        return remark.actor or "them"

    def when(self, remark: Remark) -> str | None:
        return moment(remark.at)


class RemarkForm(forms.Form):
    text = LinesField(
        label="Write to them",
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )


class WithConversation(HolderAdmin):
    def get_urls(self) -> list[URLPattern]:
        write = self.route("<int:pk>/write/", require_POST(self.write_view), "write")
        return [write, *super().get_urls()]

    def page_context(self, request: HttpRequest, row: Holder) -> dict[str, Any]:
        context = super().page_context(request, row)
        # A conversation is about no one pool, so a limited login sees none of it.
        if limits_on(request) or not request.user.has_perm("bot.view_remark"):
            return context
        newest = Remark.of(row).select_related("message").order_by("-pk")[:NEWEST]
        context["remarks"] = [
            {
                "actor": remark.actor,
                "text": _visible_text(remark, request),
                "when": moment(remark.at),
                "state": remark.message and badge(remark.message.state),
            }
            for remark in reversed(newest)
        ]
        if request.user.has_perm("bot.add_remark") and can_be_written_to(row):
            context["remark_form"] = RemarkForm()
        return context

    def write_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        holder, form, author = self.row_or_404(request, pk), RemarkForm(request.POST), request.user
        if not (isinstance(author, User) and author.has_perm("bot.add_remark")):
            raise PermissionDenied
        try:
            if form.is_valid():
                write_to(holder, Text(form.cleaned_data["text"]), author, actor_of(request))
                messages.success(request, "Your message is queued.")
                return redirect(f"{page_of(holder)}#conversation")
        except Refused as refusal:
            form.add_error("text", str(refusal))
        context = {"title": f"Write to {name_of(holder)}", "original": holder, "remark_form": form}
        return self.render(request, "admin/pools/holder/write.html", **context)
