from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone


class ApiKey(models.Model):
    """Made by `pools.api.keys.issue`. Names may repeat, so a key can be replaced with no gap."""

    name = models.CharField(
        max_length=100,
        validators=[RegexValidator(r"\A[^\x00-\x1f\x7f-\x9f]+\Z", "Use no control characters.")],
        help_text="Who or what will use it. The ledger records its changes under this name.",
    )
    read_only = models.BooleanField(
        "read-only", default=False, help_text="It can change nothing, and sees no codes."
    )
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField("starts with", max_length=16, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)
    last_used_at = models.DateTimeField(null=True, editable=False)
    # The throttle counts here, where every server process sees the same figure.
    window_ends_at = models.DateTimeField(default=timezone.now, editable=False)
    window_requests = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name

    @property
    def actor(self) -> str:
        return f"api:{self.name}"


class StoredAnswer(models.Model):
    """The answer to a write that carried an Idempotency-Key. It commits with the write."""

    api_key = models.ForeignKey(ApiKey, models.CASCADE, related_name="answers", db_index=False)
    idempotency_key = models.CharField(max_length=255)
    # A digest of the method, route and body.
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    # JSON as text: `jsonb` would reorder it, and refuses the NUL that an error may quote.
    body = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_answer_a_key", fields=["api_key", "idempotency_key"])
        ]

    def __str__(self) -> str:
        return f"Answer {self.pk}"
