"""The Telegram side of a person's page: can they be reached, and what was said each way."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from bot.admin.masking import visible_text, without_codes
from bot.admin.sendqueue import MessageAdmin
from bot.conversations.admin import WithConversation
from bot.models import Message, Pace, SeenUpdate
from bot.subscribers.panels import ImportsSubscribers
from bot.telegram.updates import parse_update
from pools.admin.display import page_of
from pools.admin.people import NEWEST, Entry
from pools.kit.admin import badge, may_see_codes, within_limits
from pools.kit.bots import is_this_bot
from pools.models import Holder

DOINGS = {
    "message": "Message from them",
    "callback_query": "They pressed a button",
    "pre_checkout_query": "They began to pay",
    "my_chat_member": "They changed the bot's access",
}
MEANINGS: dict[str, str] = {
    Message.State.QUEUED: "it has not left yet",
    Message.State.UNKNOWN: "Telegram did not answer, so it may or may not have arrived",
}


def reachability(holder: Holder) -> str:
    if holder.telegram_id is None:
        return "not_on_telegram"
    contact = getattr(holder, "contact", None)
    if not contact or not is_this_bot(contact.bot_id):
        return "never_started"
    return "blocked" if contact.blocked else "reachable" if contact.subscribed else "unsubscribed"


@admin.register(Holder)
class TelegramHolderAdmin(ImportsSubscribers, WithConversation):
    change_form_template = "admin/pools/holder/telegram.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Holder]:
        return super().get_queryset(request).prefetch_related("contact")

    def standing(self, holder: Holder) -> SafeString:
        reach = reachability(holder)
        label = "Not on Telegram" if reach == "not_on_telegram" else ""
        return format_html("{} {}", badge(reach, label), super().standing(holder))

    def page_context(self, request: HttpRequest, row: Holder) -> dict[str, Any]:
        queued = Message.objects.filter(chat_id=row.telegram_id or 0, state=Message.State.QUEUED)
        theirs = SeenUpdate.objects.filter(user_id=row.telegram_id or 0)
        queued, theirs = within_limits(request, queued), within_limits(request, theirs)
        return {
            **super().page_context(request, row),
            "failed_updates": theirs.filter(state=SeenUpdate.State.FAILED).count(),
            "reachability": reachability(row),
            "queued": queued.count(),
            "pace": Pace.objects.first(),
        }

    def timeline(self, request: HttpRequest, holder: Holder) -> list[Entry]:
        entries = super().timeline(request, holder)
        if holder.telegram_id is None:
            return entries
        if request.user.has_perm("bot.view_seenupdate"):
            updates = SeenUpdate.objects.filter(user_id=holder.telegram_id)
            entries += [_heard(seen, request) for seen in updates.order_by("-received_at")[:NEWEST]]
        queue = MessageAdmin(Message, self.admin_site)
        if queue.has_view_permission(request):
            messages = queue.get_queryset(request).filter(chat_id=holder.telegram_id)
            for message in messages.order_by("-created_at", "-pk")[:NEWEST]:
                entry = _said(message, request)
                entry.buttons = queue.buttons(request, message, back_to=page_of(holder))
                entries.append(entry)
        return entries


def _heard(seen: SeenUpdate, request: HttpRequest) -> Entry:
    answer = seen.answer or {}
    told = answer.get("text") or answer.get("error_message") or ""
    told = without_codes(told, seen.user_id or 0, request)
    notes = [
        seen.outcome.replace("_", " "),
        f"answered “{told}”" if told else "",
        f"delivered {seen.redeliveries + 1} times, counted once" if seen.redeliveries else "",
    ]
    # A person can paste a code.
    quote = _words_in(seen.payload) if seen.payload and may_see_codes(request) else ""
    title = DOINGS.get(seen.kind, seen.kind)
    return Entry(seen.received_at, "update", title, page_of(seen), badge(seen.state), quote, notes)


def _words_in(payload: str) -> str:
    content = parse_update(payload.encode()).content
    if content.callback_query:
        return content.callback_query.data
    return content.message.text if content.message else ""


def _said(message: Message, request: HttpRequest) -> Entry:
    return Entry(
        message.created_at,
        "message",
        f"{message.get_kind_display()} from the bot",
        page_of(message),
        badge(message.state),
        visible_text(message, request),
        [MEANINGS.get(message.state, ""), message.error],
    )
