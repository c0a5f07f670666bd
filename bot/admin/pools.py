"""The Telegram side of a pool's page: its link, its posts and its required chat."""

from typing import Any

import segno
from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from bot import identity
from bot.admin.posts import PostAdmin
from bot.models import Gate, Post
from bot.outbox import posts
from bot.registration import resolve_chat
from pools.admin.display import moment
from pools.admin.pools import PoolAdmin
from pools.kit.admin import actor_of
from pools.kit.operations import operation
from pools.models import Pool

# Pixels for each square of the QR code, which makes it sharp enough for a poster.
QR_SCALE = 24
# As many as fit beside the chart. The list of posts has the rest.
POSTS_SHOWN = 5


class AnnounceForm(forms.Form):
    chat = forms.CharField(
        label="Channel or group",
        help_text="Its @username or id. The bot must be allowed to post there.",
    )
    when = forms.ChoiceField(choices=[("now", "Now")], required=False, widget=forms.RadioSelect)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Pool = self.initial["row"]
        latest = Post.objects.order_by("pk").last()
        self.initial["chat"] = pool.required_chat or (latest.chat_id if latest else "")
        choices = [("now", "Now"), ("opening", f"When it opens, {moment(pool.opens_at, pool)}")]
        self.fields["when"].choices = choices  # type: ignore[attr-defined]
        if pool.opens_at and pool.opens_at > timezone.now():
            self.initial["when"] = "opening"
        else:
            self.fields["when"].widget = forms.HiddenInput()


@admin.register(Pool)
class TelegramPoolAdmin(PoolAdmin):
    change_form_template = "admin/pools/pool/telegram.html"

    def page_context(self, request: HttpRequest, row: Pool) -> dict[str, Any]:
        context = super().page_context(request, row)
        pool = context["pool"]
        link = identity.deep_link(identity.profile().username, pool.slug)
        status = PostAdmin(Post, self.admin_site).status
        latest = pool.posts.select_related("message", "last_edit").order_by("-pk")[:POSTS_SHOWN]
        return {
            **context,
            "link": link,
            "qr_code": link and segno.make_qr(link).png_data_uri(scale=QR_SCALE),
            "broken_gate": Gate.objects.filter(pk=pool.required_chat).exclude(problem="").first(),
            "posts": [(post, status(post)) for post in latest],
        }

    @operation("Announce", form=AnnounceForm)
    def announce(self, request: HttpRequest, pool: Pool, form: AnnounceForm) -> str:
        chat_id = resolve_chat(form.cleaned_data["chat"])
        at_opening = form.cleaned_data["when"] == "opening"
        post = posts.announce(pool, chat_id, actor_of(request), at_opening=at_opening)
        if post.waits_for_opening:
            return f"It will be posted in {chat_id} when the pool opens."
        return f"The post for {chat_id} is queued."
