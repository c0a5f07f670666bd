from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.text import Truncator

from bot import changeover
from bot.admin.bubbles import bubble
from bot.admin.chats import ids_meant_by, person_link
from bot.admin.masking import visible_text
from bot.broadcasts.models import Broadcast
from bot.models import Message, Pace
from bot.outbox import pacing, rule, unknown
from bot.telegram import forms
from pools.errors import Refused
from pools.kit.admin import actor_of, badge
from pools.kit.history import HistoryAdmin
from pools.kit.operations import operation

State = Message.State

# A line of a list on a laptop.
EXCERPT_CHARACTERS = 70
# An outage adds an attempt every few seconds, and the last ones tell the story.
ATTEMPTS_SHOWN = 50
CHANGEOVERS = {"drop": changeover.drop, "send": changeover.hand_over}
OR_CHANGED = "and only if it has not been tried again since you saw it."


class StateFilter(admin.ChoicesFieldListFilter):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any] | None:
        if request.GET.getlist(self.lookup_kwarg) != [State.SENT]:
            return super().queryset(request, queryset)
        # Nearly every row is sent. Asked directly, SQLite sorts them all to find the newest.
        return queryset.exclude(state__in=[state for state in State if state != State.SENT])


def is_unknown(message: Message) -> bool:
    return message.state == State.UNKNOWN


def can_be_resent(message: Message) -> bool:
    return message.state in (State.UNKNOWN, State.FAILED) and bool(message.content)


def can_be_given_up(message: Message) -> bool:
    unsent = message.state in (State.UNKNOWN, State.FAILED, State.QUEUED)
    return unsent and message.kind != Message.Kind.REFUND


@admin.register(Message)
class MessageAdmin(HistoryAdmin[Message]):
    change_list_template = "admin/bot/message/change_list.html"
    change_form_template = "admin/bot/message/change_form.html"
    list_filter = [("state", StateFilter), "kind"]
    search_fields = ["chat_id"]
    search_help_text = "A chat id, a user id or a @username."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Message]:
        return super().get_queryset(request).prefetch_related("broadcast")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Message], search_term: str
    ) -> tuple[QuerySet[Message], bool]:
        if search_term.strip():
            queryset = queryset.filter(chat_id__in=ids_meant_by(search_term))
        return queryset, False

    def get_list_display(self, request: HttpRequest) -> Any:
        def text(message: Message) -> str:
            excerpt = Truncator(visible_text(message, request)).chars(EXCERPT_CHARACTERS)
            return format_html('{}<div class="send-error">{}</div>', excerpt, message.error)

        return ["id", "state_badge", "kind", "chat", text, "created_at"]

    def get_fields(self, request: HttpRequest, obj: Message | None = None) -> Any:
        when = "settled_at" if obj and obj.settled_at else "due_at"
        optional = ["error", "claim", "payment", "broadcast", "telegram_message_id"]
        present = [name for name in optional if getattr(obj, name, None)]
        present += ["sent_without"] if obj and obj.left_out else []
        return ["state_badge", "kind", "chat", *present, "created_at", when]

    @admin.display(description="Left out, since Telegram refused it")
    def sent_without(self, message: Message) -> str:
        return forms.describe(message.left_out.split())

    def chat(self, message: Message) -> str | None:
        return person_link(message.chat_id)

    def title_of(self, row: Message) -> str:
        return f"{row} to {row.chat_id}"

    def page_context(self, request: HttpRequest, row: Message) -> dict[str, Any]:
        attempts = row.attempts.order_by("-number")[:ATTEMPTS_SHOWN]
        return {
            **super().page_context(request, row),
            "bubble": bubble(row, request),
            "attempts": [(attempt, badge(attempt.result)) for attempt in attempts],
            "decisions": row.decisions.order_by("-pk"),
        }

    @operation("Mark as sent", when=is_unknown, shown="attempt_number", bulk=True)
    def mark_sent(self, request: HttpRequest, message: Message) -> str:
        if not unknown.mark_sent(message, actor_of(request)):
            raise Refused(f"Only an unknown message can be marked as sent, {OR_CHANGED}")
        return "It counts as sent."

    @operation(
        "Resend",
        warning="An unknown message may have arrived. If it did, the person will get it twice.",
        when=can_be_resent,
        shown="attempt_number",
        bulk=True,
    )
    def resend(self, request: HttpRequest, message: Message) -> str:
        if why := rule.objection(message):
            raise Refused(f"It cannot be resent. {why}")
        if not unknown.resend(message, actor_of(request)):
            raise Refused(f"Only an unknown or failed message can be resent, {OR_CHANGED}")
        if message.broadcast and message.broadcast.state == Broadcast.State.PAUSED:
            return "It is in the queue again, and waits until its broadcast is resumed."
        return "It is in the queue again."

    @operation(
        "Give up",
        warning="A message that is given up is never sent. The person keeps any slot they have.",
        when=can_be_given_up,
        shown="attempt_number",
        danger=True,
        bulk=True,
    )
    def give_up(self, request: HttpRequest, message: Message) -> str:
        if message.kind == Message.Kind.REFUND:
            raise Refused("A refund is owed, and cannot be given up.")
        if not unknown.give_up(message, actor_of(request)):
            raise Refused(f"Only an unsent message can be given up, {OR_CHANGED}")
        return "It will not be sent."

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("switch/", self.switch_view, "switch"),
            self.route("changeover/", self.changeover_view, "changeover"),
            *super().get_urls(),
        ]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        context = {"title": "Send queue", "pace": Pace.objects.first(), **(extra_context or {})}
        return super().changelist_view(request, {"leftovers": changeover.leftovers(), **context})

    def switch_view(self, request: HttpRequest) -> HttpResponse:
        """The form names the position that it wants, so a double click does not switch back."""
        if not self.has_operate_permission(request):
            raise PermissionDenied
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        if request.POST.get("sending") == "on":
            pacing.resume_sending()
            outcome = "Sending has resumed."
        else:
            pacing.pause_sending(actor_of(request))
            outcome = "All sending is paused."
        self.log_change(request, Pace.current(), outcome)  # type: ignore[arg-type]
        messages.success(request, outcome)
        return redirect(self.url("changelist"))

    def changeover_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_operate_permission(request):
            raise PermissionDenied
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        if not (decide := CHANGEOVERS.get(request.POST.get("leftovers", ""))):
            raise BadRequest
        if changeover.leftovers():
            outcome = decide()
            self.log_change(request, Pace.current(), f"Changed bots. {outcome}")  # type: ignore[arg-type]
            messages.success(request, outcome)
        else:
            messages.info(request, "Nothing waits for a decision any more.")
        return redirect(self.url("changelist"))
