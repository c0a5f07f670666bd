"""The bodies of the routes for outgoing webhooks."""

from datetime import UTC
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from pools.api.fields import Strict, Text
from pools.api.paging import PageQuery
from pools.api.serializers import RowSerializer
from pools.errors import Refused
from pools.feed.types import TYPES
from pools.lifecycle import find_pool
from pools.models import Pool
from pools.webhooks import endpoints
from pools.webhooks.addresses import MAX_URL
from pools.webhooks.letters import type_of_delivery, uid_of_delivery
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint

MAX_POOLS = 1000


class EndpointSerializer(RowSerializer[Endpoint]):
    url = serializers.SerializerMethodField(help_text="Null for a read-only key.")
    host = serializers.CharField()
    name = serializers.CharField()
    types = serializers.ListField(child=serializers.CharField())
    pools = serializers.SerializerMethodField()
    paused_because = serializers.CharField(help_text="`operator`, `failing`, `gone` or `restored`.")
    waiting = serializers.SerializerMethodField(help_text="At most this many events are to come.")
    failed = serializers.SerializerMethodField(help_text="Events that have had all their attempts.")

    class Meta:
        model = Endpoint
        fields = [
            *("id", "url", "host", "name", "types", "pools", "with_codes", "state"),
            *("paused_because", "waiting", "failed", "failing_since", "error", "delivered_at"),
            *("old_secret_until", "created_at"),
        ]
        read_only_fields = fields

    def get_url(self, endpoint: Endpoint) -> str | None:
        return None if self.context["key"].read_only else endpoint.url

    def get_pools(self, endpoint: Endpoint) -> list[str]:
        return sorted(pool.slug for pool in endpoint.pools.all())

    def get_waiting(self, endpoint: Endpoint) -> int:
        return endpoints.waiting_for(endpoint)

    def get_failed(self, endpoint: Endpoint) -> int:
        return endpoints.failed_of(endpoint).count()


class SecretEndpointSerializer(EndpointSerializer):
    class Meta(EndpointSerializer.Meta):
        fields = [*EndpointSerializer.Meta.fields, "secret"]


class NewEndpointSerializer(Strict):
    url = Text(max_length=MAX_URL)
    name = Text(max_length=100, required=False, allow_blank=True)
    types = serializers.ListField(
        child=serializers.ChoiceField(sorted(TYPES.values())),
        required=False,
        help_text="None stands for all, also those that are added later.",
    )
    pools = serializers.ListField(
        child=serializers.SlugField(),
        max_length=MAX_POOLS,
        required=False,
        help_text="Slugs. None stands for all.",
    )
    with_codes = serializers.BooleanField(
        required=False, help_text="A win carries its `code`, which then counts as seen."
    )

    def validate_pools(self, slugs: list[str]) -> list[Pool]:
        try:
            return [find_pool(slug) for slug in slugs]
        except Refused as reason:
            raise serializers.ValidationError(str(reason)) from None


class EndpointChangeSerializer(NewEndpointSerializer):
    paused = serializers.BooleanField(help_text="`false` also tries at once whatever waits.")


class RotationSerializer(Strict):
    overlap_hours = serializers.IntegerField(
        default=endpoints.OVERLAP_HOURS,
        min_value=0,
        max_value=endpoints.MAX_OVERLAP_HOURS,
        help_text="How long the present secret signs too.",
    )


class ReplaySerializer(Strict):
    since = serializers.DateTimeField(
        required=False, default_timezone=UTC, help_text="Without an offset, it is in UTC."
    )


class AttemptSerializer(RowSerializer[DeliveryAttempt]):
    reply = serializers.SerializerMethodField(
        help_text="The start of a refusal's body. Null for a read-only key."
    )

    class Meta:
        model = DeliveryAttempt
        fields = ["at", "seconds", "status", "error", "reply"]
        read_only_fields = fields

    def get_reply(self, attempt: DeliveryAttempt) -> str | None:
        return None if self.context["key"].read_only else attempt.reply


class DeliverySerializer(RowSerializer[Delivery]):
    uid = serializers.SerializerMethodField(help_text="Its `webhook-id`.")
    type = serializers.SerializerMethodField()
    attempts = serializers.SerializerMethodField()

    class Meta:
        model = Delivery
        fields = [
            *("id", "endpoint", "event", "uid", "type", "state"),
            *("due_at", "settled_at", "attempts"),
        ]
        read_only_fields = fields

    def get_uid(self, delivery: Delivery) -> str:
        return uid_of_delivery(delivery)

    def get_type(self, delivery: Delivery) -> str:
        return type_of_delivery(delivery)

    @extend_schema_field(AttemptSerializer(many=True))
    def get_attempts(self, delivery: Delivery) -> Any:
        in_order = sorted(delivery.attempts.all(), key=lambda attempt: attempt.pk)
        return AttemptSerializer(in_order, many=True, context=self.context).data


class DeliveryQuery(PageQuery):
    state = serializers.ChoiceField(Delivery.State.values, required=False)


class DeliveryChangeSerializer(Strict):
    state = serializers.ChoiceField([Delivery.State.QUEUED.value, Delivery.State.DISMISSED.value])
