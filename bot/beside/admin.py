from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from bot.admin.chats import ids_meant_by, person_link
from bot.admin.updates import payload_listing
from bot.beside import queue
from bot.beside.models import Forward
from pools.errors import Refused
from pools.kit.admin import actor_of, badge, may_see_codes
from pools.kit.history import HistoryAdmin
from pools.kit.operations import operation

State = Forward.State

# Each state has the colour of the message's state that means the same.
COLOURS: dict[str, str] = {
    State.WAITING: "queued",
    State.REPLYING: "sending",
    State.DELIVERED: "sent",
    State.SET_ASIDE: "failed",
}


@admin.register(Forward)
class ForwardAdmin(HistoryAdmin[Forward]):
    section = "Records"
    list_display = ["number", "status", "kind", "person", "attempts", "result", "received_at"]
    list_filter = ["state"]
    search_fields = ["update_id", "user_id"]
    search_help_text = "An update id, a user id or a @username."

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Forward], search_term: str
    ) -> tuple[QuerySet[Forward], bool]:
        if search_term.strip():
            ids = ids_meant_by(search_term)
            queryset = queryset.filter(Q(update_id__in=ids) | Q(user_id__in=ids))
        return queryset, False

    def get_fields(self, request: HttpRequest, obj: Forward | None = None) -> Any:
        facts = ["status", "person", "kind", "attempts", "received_at"]
        facts.append("settled_at" if obj and obj.settled_at else "due_at")
        facts += [name for name in ("error", "reply") if getattr(obj, name, "")]
        # A person can paste a code.
        return [*facts, "content"] if obj and obj.body and may_see_codes(request) else facts

    @admin.display(description="update")
    def number(self, row: Forward) -> int:
        return row.update_id

    @admin.display(description="state")
    def status(self, row: Forward) -> str:
        return badge(COLOURS.get(row.state, row.state), row.get_state_display())

    @admin.display(description="from")
    def person(self, row: Forward) -> str | None:
        return person_link(row.user_id)

    @admin.display(description="error or reply")
    def result(self, row: Forward) -> str:
        return (row.error or row.reply)[:70]

    @admin.display(description="payload")
    def content(self, row: Forward) -> str:
        return payload_listing(bytes(row.body).decode(errors="replace"))

    @operation("Try again", when=lambda row: row.state == State.SET_ASIDE, bulk=True)
    def try_again(self, request: HttpRequest, row: Forward) -> str:
        if not settings.DIBS_FORWARD_URL:
            raise Refused("DIBS_FORWARD_URL is not set, so there is no bot to hand it to.")
        if not queue.try_again(row):
            raise Refused("Only an update of this bot's that was set aside can be tried again.")
        return "It is waiting for the other bot again."

    @operation(
        "Drop",
        warning="A dropped update is not handed to the other bot again, and the person's later "
        "ones stop waiting for it.",
        when=lambda row: row.state in (State.WAITING, State.SET_ASIDE),
        danger=True,
        bulk=True,
    )
    def drop(self, request: HttpRequest, row: Forward) -> str:
        if not queue.drop(Forward.objects.filter(pk=row.pk), f"Dropped by {actor_of(request)}."):
            raise Refused("Only an update that is waiting or set aside can be dropped.")
        return "It was dropped."
