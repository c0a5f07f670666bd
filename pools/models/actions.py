from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

# How long a pool's page goes on showing an action that was stopped.
STOPPED_SHOWN = timedelta(days=1)


class LongActionQuerySet(models.QuerySet["LongAction"]):
    def running(self) -> "LongActionQuerySet":
        return self.filter(state=LongAction.State.RUNNING)

    def noteworthy(self) -> "LongActionQuerySet":
        lately = Q(state=LongAction.State.STOPPED, stepped_at__gt=timezone.now() - STOPPED_SHOWN)
        return self.filter(Q(state=LongAction.State.RUNNING) | lately).order_by("pk")


class LongAction(models.Model):
    """Work that takes many transactions, and how far it has got. It holds no names or codes."""

    class Kind(models.TextChoices):
        CALL_OFF = "call_off", "Call-off"
        IMPORT = "import"
        ERASURE = "erasure"
        RELEASE = "release"
        REFUND = "refund"

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        STOPPED = "stopped"  # It was refused or cancelled, and has been undone.

    kind = models.CharField(max_length=20, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    actor = models.CharField(max_length=200)
    pool = models.ForeignKey("pools.Pool", models.PROTECT, null=True, related_name="actions")
    holder = models.ForeignKey("pools.Holder", models.PROTECT, null=True, related_name="actions")
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    # What came of the items so far, as counts by name.
    tally = models.JSONField(default=dict)
    # Why it will not be carried out. While it still runs, it is being undone.
    refusal = models.TextField(blank=True)
    # Why its last step failed. That step is tried again from `due_at`.
    error = models.TextField(blank=True)
    due_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(default=timezone.now)
    stepped_at = models.DateTimeField(default=timezone.now)

    objects = LongActionQuerySet.as_manager()

    class Meta:
        default_permissions = ("view", "change")
        indexes = [models.Index(name="action_state", fields=["state"])]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def left(self) -> int:
        return max(self.total - self.done, 0)

    def count(self, **more: int) -> None:
        for name, number in more.items():
            self.tally[name] = self.tally.get(name, 0) + number


class Batch(models.Model):
    """The items for one step of a long action. That step deletes it."""

    action = models.ForeignKey(LongAction, models.CASCADE, related_name="batches")
    items = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Batch {self.pk}"
