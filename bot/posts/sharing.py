"""The Telegram side of a pool's page: its link, its posts and its required chats."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from bot import identity
from bot.admin.chats import chat_offers
from bot.channels.causes import cure_for_check
from bot.gates.invitations import invitations
from bot.gates.models import Gate
from bot.links.panels import qr_code_of
from bot.posts.admin import PostAdmin
from bot.posts.announcing import MAX_CHATS, announce_in
from bot.posts.models import Post
from bot.posts.panels import preview_of, preview_of_lineup
from bot.posts.status import advice_on, with_messages
from pools.admin.display import moment
from pools.admin.panels import Panel
from pools.chats import CHANNEL_IDS
from pools.kit.admin import actor_of
from pools.kit.operations import operation
from pools.kit.widgets import ManyChats
from pools.models import Lineup, Pool
from pools.posts.designs import design_of

# As many as fit beside the chart. The list of posts has the rest.
POSTS_SHOWN = 5


def _address_of(post: Post) -> str | int:
    return f"t.me/c/{CHANNEL_IDS - post.chat_id}/{post.topic_id}" if post.topic_id else post.chat_id


class ChatsField(forms.CharField):
    """It only splits the lines. Announcing asks Telegram about each."""

    def __init__(self, **options: Any) -> None:
        box = ManyChats(chat_offers, {"rows": 2, "placeholder": "@channel or a t.me link"})
        super().__init__(max_length=200 * MAX_CHATS, widget=box, **options)

    def clean(self, value: Any) -> list[str]:
        lines = super().clean(value).replace(",", "\n").splitlines()
        named = [line.strip() for line in lines if line.strip()]
        if self.required and not named:
            raise forms.ValidationError(self.error_messages["required"])
        return named


class AnnounceForm(forms.Form):
    chat = ChatsField(
        label="Channel or group",
        help_text="Its @username, id or t.me link, or the link of a forum's topic. For several, "
        "one on each line: their posts share one count. The bot must be allowed to post there.",
        error_messages={"required": "Name a channel or group."},
    )
    when = forms.ChoiceField(choices=[("now", "Now")], required=False, widget=forms.RadioSelect)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Pool | Lineup = self.initial["row"]
        latest = Post.objects.order_by("pk").last()
        self.initial["chat"] = _address_of(latest) if latest else ""
        if isinstance(pool, Lineup):
            del self.fields["when"]
            return
        self.initial["chat"] = pool.required_chat or self.initial["chat"]
        choices = [("now", "Now"), ("opening", f"When it opens, {moment(pool.opens_at, pool)}")]
        self.fields["when"].choices = choices  # type: ignore[attr-defined]
        if pool.opens_at and pool.opens_at > timezone.now():
            self.initial["when"] = "opening"
        else:
            self.fields["when"].widget = forms.HiddenInput()


def latest_posts(panel: Panel, request: HttpRequest, subject: Pool | Lineup) -> list[Any]:
    """For `admin/pools/pool/posts.html`."""
    posts = PostAdmin(Post, panel.admin.admin_site)
    return [
        (post, posts.status(post), advice_on(post), posts.buttons(request, post, request.path))
        for post in with_messages(subject.posts.all()).order_by("-pk")[:POSTS_SHOWN]
    ]


class SharePanel(Panel):
    notices, section = "admin/pools/pool/failing_gates.html", "admin/pools/pool/share.html"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any]:
        username = identity.profile().username
        link = identity.deep_link(username, pool.link_name)
        gates = Gate.objects.filter(pk__in=pool.required_chats).order_by("chat")
        return {
            "link": link,
            "qr_code": qr_code_of(link),
            "required_chats": invitations(pool),
            "failing_gates": [(g, cure_for_check(g.trouble)) for g in gates if g.trouble],
            "posts": latest_posts(self, request, pool),
        }

    @operation(
        "Announce",
        form=AnnounceForm,
        when=lambda pool: not pool.called_off_at,
        template="admin/pools/pool/announce.html",
        context=lambda pool: preview_of(pool, design_of(pool)),
    )
    def announce(self, request: HttpRequest, pool: Pool, form: AnnounceForm) -> str:
        at_opening = form.cleaned_data["when"] == "opening"
        named = form.cleaned_data["chat"]
        return " ".join(announce_in(pool, named, actor_of(request), at_opening=at_opening))


class LineupPostsPanel(Panel):
    section = "admin/pools/pool/lineup_posts.html"

    def context(self, request: HttpRequest, pool: Any) -> dict[str, Any]:
        return {"posts": latest_posts(self, request, pool)}

    @operation(
        "Announce",
        form=AnnounceForm,
        template="admin/pools/pool/announce.html",
        context=preview_of_lineup,
    )
    def announce(self, request: HttpRequest, lineup: Lineup, form: AnnounceForm) -> str:
        named = form.cleaned_data["chat"]
        return " ".join(announce_in(lineup, named, actor_of(request), at_opening=False))
