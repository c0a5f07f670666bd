from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from pools.admin.display import link_to, moment
from pools.admin.search import FoundByPerson
from pools.kit.admin import badge
from pools.models import Event


@admin.register(Event)
class EventAdmin(FoundByPerson[Event]):
    list_display = ["id", "when", "what", "in_pool", "person", "reason", "actor", "effect"]
    list_filter = ["kind", "pool"]
    fields = ["when", "what", "in_pool", "person", "reason", "actor", "effect", "claim", "payment"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        return super().get_queryset(request).prefetch_related("pool", "holder")

    def when(self, event: Event) -> str | None:
        return moment(event.at, event.pool)

    def what(self, event: Event) -> SafeString:
        return badge(event.kind)

    @admin.display(description="pool")
    def in_pool(self, event: Event) -> str:
        return link_to(event.pool) or "-"

    def person(self, event: Event) -> str:
        return link_to(event.holder) or "-"

    def effect(self, event: Event) -> str:
        changes = {"taken": event.taken_change, "capacity": event.capacity_change}
        return ", ".join(f"{name} {by:+,}" for name, by in changes.items() if by) or "-"
