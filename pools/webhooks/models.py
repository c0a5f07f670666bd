"""Outgoing webhooks. Whatever changes an endpoint or its deliveries first locks the endpoint."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.models.ledger import Event
from pools.models.pools import Pool


class EndpointQuerySet(models.QuerySet["Endpoint"]):
    def present(self) -> "EndpointQuerySet":
        return self.exclude(state=Endpoint.State.REMOVED)


class Endpoint(models.Model):
    """Another server's address, and how far it has been told of the feed."""

    class State(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        REMOVED = "removed"  # The row stays until its deliveries have been pruned.

    class Pause(models.TextChoices):
        OPERATOR = "operator", "An operator paused it"
        FAILING = "failing", "Every attempt failed for a day"
        GONE = "gone", "It answered 410 Gone"
        RESTORED = "restored", "Dibs was restored from a backup"

    # Its path or query may be a secret of the receiver's.
    url = models.CharField("URL", max_length=2000)
    name = models.CharField(
        max_length=100,
        blank=True,
        validators=[RegexValidator(r"\A[^\x00-\x1f\x7f-\x9f]+\Z", "Use no control characters.")],
        help_text="For lists and warnings. Without one, they show the host.",
    )
    # An empty list of types, or of pools, means all of them, including future ones.
    types = models.JSONField(default=list, blank=True)
    pools = models.ManyToManyField(Pool, blank=True, related_name="endpoints")
    with_codes = models.BooleanField(
        "send codes", default=False, help_text="A win carries its code, which then counts as seen."
    )
    secret = models.CharField(max_length=100, editable=False)
    old_secret = models.CharField(max_length=100, blank=True, editable=False)
    old_secret_until = models.DateTimeField(null=True, editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE, editable=False)
    paused_because = models.CharField(max_length=10, choices=Pause, blank=True, editable=False)
    # The feed's position up to which its events have deliveries.
    cursor = models.BigIntegerField(default=0, editable=False)
    # The attempts that have failed since the last success, and how long that has gone on.
    failures = models.PositiveIntegerField(default=0, editable=False)
    failing_since = models.DateTimeField(null=True, editable=False)
    failed_at = models.DateTimeField(null=True, editable=False)
    error = models.TextField(blank=True, editable=False)
    rests_until = models.DateTimeField(null=True, editable=False)
    delivered_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = EndpointQuerySet.as_manager()

    class Meta:
        verbose_name = "webhook endpoint"
        default_permissions = ("view", "add", "change")

    def __str__(self) -> str:
        return self.name or self.host

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_active(self) -> bool:
        return self.state == self.State.ACTIVE

    @property
    def failing_for(self) -> timedelta:
        if self.failing_since and self.failed_at:
            return self.failed_at - self.failing_since
        return timedelta()

    @property
    def overlaps(self) -> bool:
        """Whether the secret before this one still signs."""
        return bool(self.old_secret_until and self.old_secret_until > timezone.now())


class Delivery(models.Model):
    """One event for one endpoint. It holds no body: each attempt makes that from the ledger."""

    class State(models.TextChoices):
        QUEUED = "queued"
        SENDING = "sending"
        DELIVERED = "delivered"
        FAILED = "failed"
        DISMISSED = "dismissed"

    endpoint = models.ForeignKey(
        Endpoint, models.CASCADE, related_name="deliveries", db_index=False
    )
    # Empty for a test.
    event = models.ForeignKey(
        Event, models.PROTECT, null=True, related_name="deliveries", db_index=False
    )
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    # Failed attempts since it was last queued afresh: its place in the schedule of retries.
    failures = models.PositiveSmallIntegerField(default=0)
    # When to try it. While it is being sent, the end of the lease; once it is settled, empty.
    due_at = models.DateTimeField(null=True, default=timezone.now)
    settled_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "webhook delivery"
        verbose_name_plural = "webhook deliveries"
        default_permissions = ("view", "change")
        constraints = [
            models.UniqueConstraint(name="one_delivery_an_event", fields=["endpoint", "event"])
        ]
        indexes = [
            models.Index(
                name="delivery_due",
                fields=["endpoint", "due_at", "id"],
                condition=Q(due_at__isnull=False),
            ),
            models.Index(name="delivery_settled", fields=["state", "settled_at"]),
        ]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"


class DeliveryAttempt(models.Model):
    """One POST. It is written before the call, so a worker's death leaves it with no outcome."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="attempts")
    at = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField(null=True)
    status = models.PositiveSmallIntegerField(null=True)
    # In Dibs's own words. Empty for a success.
    error = models.TextField(blank=True)
    # The start of a refusal's body, which may quote a code or a person.
    reply = models.TextField(blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Attempt {self.pk}"
