"""The deliveries of outgoing webhooks, each with its attempts."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.safestring import SafeString

from pools.admin.display import link_to, moment
from pools.errors import Refused
from pools.kit.admin import badge, may_see_codes
from pools.kit.history import HistoryAdmin
from pools.kit.operations import operation
from pools.webhooks import endpoints
from pools.webhooks.calls import LEASE
from pools.webhooks.letters import type_of_delivery, uid_of_delivery
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint

State = Delivery.State


class EndpointFilter(admin.SimpleListFilter):
    title = parameter_name = "endpoint"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(each.pk), str(each)) for each in Endpoint.objects.present().order_by("pk")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (chosen := self.value()) is None:
            return queryset
        is_known = chosen in dict(self.lookup_choices)
        return queryset.filter(endpoint=chosen) if is_known else queryset.none()


@admin.register(Delivery)
class DeliveryAdmin(HistoryAdmin[Delivery]):
    section = "Records"
    change_form_template = "admin/pools/delivery/page.html"
    list_display = ["id", "what", "standing", "receiver", "tried", "last_answer"]
    list_display_links = ["id", "what"]
    list_filter = ["state", EndpointFilter]
    fields = ["what", "standing", "receiver", "in_ledger", "webhook_id", "next_try"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        kept = super().get_queryset(request).filter(endpoint__in=Endpoint.objects.present())
        return kept.prefetch_related("endpoint", "event", "attempts")

    def page_context(self, request: HttpRequest, row: Delivery) -> dict[str, Any]:
        attempts = [(each, moment(each.at), _result_of(each)) for each in _attempts_of(row)]
        shown = {"attempts": attempts, "shows_replies": may_see_codes(request)}
        return {**super().page_context(request, row), **shown}

    @admin.display(description="type")
    def what(self, delivery: Delivery) -> str:
        return type_of_delivery(delivery)

    @admin.display(description="state")
    def standing(self, delivery: Delivery) -> SafeString:
        tone = "sent" if delivery.state == State.DELIVERED else delivery.state
        return badge(tone, delivery.state)

    @admin.display(description="endpoint")
    def receiver(self, delivery: Delivery) -> SafeString | None:
        return link_to(delivery.endpoint)

    @admin.display(description="event")
    def in_ledger(self, delivery: Delivery) -> str:
        return link_to(delivery.event) or "-"

    def webhook_id(self, delivery: Delivery) -> str:
        return uid_of_delivery(delivery)

    @admin.display(description="attempts")
    def tried(self, delivery: Delivery) -> int:
        return len(_attempts_of(delivery))

    def last_answer(self, delivery: Delivery) -> str:
        attempts = _attempts_of(delivery)
        return _result_of(attempts[-1]) if attempts else "-"

    def next_try(self, delivery: Delivery) -> str | None:
        endpoint = delivery.endpoint
        if delivery.state != State.QUEUED or not delivery.due_at:
            return "-"
        if not delivery.event_id:
            return "Now"
        if not endpoint.is_active:
            return "Once the endpoint is resumed"
        due_at = max(delivery.due_at, endpoint.rests_until or delivery.due_at)
        return moment(due_at) if due_at > timezone.now() else "Now"

    @operation(
        "Replay",
        when=lambda delivery: delivery.state != State.SENDING,
        bulk=True,
        together="replay_all",
    )
    def replay(self, request: HttpRequest, delivery: Delivery) -> str:
        return self.replay_all(request, [delivery])

    def replay_all(self, request: HttpRequest, deliveries: list[Delivery]) -> str:
        if not (count := sum(endpoints.replay(*each) for each in _by_endpoint(deliveries))):
            raise Refused("A delivery that is being sent cannot be replayed.")
        return f"Queued again, under the same id: {count:,} of {len(deliveries):,}."

    @operation(
        "Dismiss",
        warning="The endpoint will not get this, unless you replay it.",
        when=lambda delivery: delivery.state in (State.QUEUED, State.FAILED),
        danger=True,
        bulk=True,
        together="dismiss_all",
    )
    def dismiss(self, request: HttpRequest, delivery: Delivery) -> str:
        return self.dismiss_all(request, [delivery])

    def dismiss_all(self, request: HttpRequest, deliveries: list[Delivery]) -> str:
        if not (count := sum(endpoints.dismiss(*each) for each in _by_endpoint(deliveries))):
            raise Refused("Only a delivery that is queued or has failed can be dismissed.")
        return f"Dismissed: {count:,} of {len(deliveries):,}."


def _by_endpoint(deliveries: list[Delivery]) -> list[tuple[Endpoint, QuerySet[Delivery]]]:
    chosen = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
    return [(endpoint, chosen) for endpoint in {each.endpoint for each in deliveries}]


def _attempts_of(delivery: Delivery) -> list[DeliveryAttempt]:
    return sorted(delivery.attempts.all(), key=lambda attempt: attempt.pk)


def _result_of(attempt: DeliveryAttempt) -> str:
    if attempt.seconds is not None:
        return attempt.error or f"It answered {attempt.status}."
    if attempt.delivery.due_at == attempt.at + LEASE > timezone.now():
        return "No answer yet."
    return "The worker stopped before an answer came."
