from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.kit import bots


class Forward(models.Model):
    """An update for the other bot. The row commits together with its seen row."""

    class State(models.TextChoices):
        WAITING = "waiting"
        # The other bot has it, and the method in its reply is being carried out.
        REPLYING = "replying"
        DELIVERED = "delivered"
        # A press or another query that can no longer be answered.
        EXPIRED = "expired"
        # It waits for an operator, and holds nothing back.
        SET_ASIDE = "set_aside"
        DROPPED = "dropped"

    bot_id = models.BigIntegerField(default=bots.bot_id)
    update_id = models.BigIntegerField()
    kind = models.CharField(max_length=40)
    user_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    # The person's id, or else the chat's, or else 0.
    lane = models.BigIntegerField()
    # As it came. Emptied once it will not be sent again.
    body = models.BinaryField()
    is_payment = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.PositiveIntegerField(default=0)
    # The next try or, during one, the end of its lease.
    due_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    error = models.CharField(max_length=500, blank=True)
    # The method in the other bot's reply, and what came of it.
    reply = models.CharField(max_length=500, blank=True)
    received_at = models.DateTimeField(default=timezone.now)
    # Until then it is waiting or replying, and holds back the later updates of its lane.
    settled_at = models.DateTimeField(null=True, blank=True)
    # It is one of many in its lane, and is looked for by lane and not by `due_at`.
    is_backlog = models.BooleanField(default=False, db_default=False, editable=False)

    class Meta:
        verbose_name = "forwarded update"
        indexes = [
            models.Index(name="forward_lane", fields=["lane", "id"], condition=Q(settled_at=None)),
            models.Index(
                name="forward_next",
                fields=["due_at"],
                condition=Q(settled_at=None, is_backlog=False),
            ),
            models.Index(
                name="forward_backlog",
                fields=["lane"],
                condition=Q(settled_at=None, is_backlog=True),
            ),
            models.Index(
                name="forward_expiry",
                fields=["expires_at"],
                condition=Q(settled_at=None, is_backlog=True),
            ),
            # With the pending ones in it, SQLite would prefer this index to those above.
            models.Index(
                name="forward_settled", fields=["settled_at"], condition=Q(settled_at__isnull=False)
            ),
            models.Index(name="forward_aside", fields=["id"], condition=Q(state="set_aside")),
        ]

    def __str__(self) -> str:
        return f"Update {self.update_id}"
