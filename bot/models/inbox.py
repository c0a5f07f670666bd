from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.kit import bots
from pools.kit.rows import CrowdModel
from pools.models import Holder, Pool


class SeenUpdate(models.Model):
    """An update that has taken effect. The row commits together with that effect."""

    class State(models.TextChoices):
        HANDLED = "handled"
        IGNORED = "ignored"
        FAILED = "failed"

    bot_id = models.BigIntegerField()
    update_id = models.BigIntegerField()
    kind = models.CharField(max_length=40)
    state = models.CharField(max_length=10, choices=State)
    user_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    payload = models.TextField(blank=True)
    # What came of it, such as `keys: sold_out`. It holds no names or codes.
    outcome = models.CharField(max_length=200, blank=True)
    # The answer to a press or a checkout, less the query's id, to repeat on a redelivery.
    answer = models.JSONField(null=True, blank=True)
    error = models.TextField(blank=True)
    redeliveries = models.PositiveIntegerField(default=0)
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Older versions of Dibs do not fill this column, so one that is still running after an upgrade
    # cannot store an update as failed. It answers 503, and Telegram delivers the update again.
    format = models.PositiveSmallIntegerField(default=2, editable=False)

    class Meta:
        constraints = [
            # With `update_id` first, the index also serves the admin's search.
            models.UniqueConstraint(name="update_seen_once", fields=["update_id", "bot_id"]),
        ]
        indexes = [
            # An ordinary update is in neither, so intake does not pay for the admin's lists.
            # SQLite uses one only for a query that repeats a term of its condition.
            models.Index(
                name="update_unusual",
                fields=["state", "id", "redeliveries"],
                condition=Q(state="failed") | Q(state="ignored") | Q(redeliveries__gt=0),
            ),
            models.Index(
                name="update_rare_kind",
                fields=["kind", "id"],
                condition=Q(kind="pre_checkout_query") | Q(kind="my_chat_member"),
            ),
        ]

    def __str__(self) -> str:
        return f"Update {self.update_id}"


class Contact(CrowdModel):
    """A person's private chat with the bot. Someone who never started the bot has no row.

    Written only under the holder's lock.
    """

    holder = models.OneToOneField(Holder, models.CASCADE, primary_key=True, related_name="contact")
    # If the deployment changes its bot, the person counts as never having started the new one.
    bot_id = models.BigIntegerField(default=bots.bot_id)
    chat_id = models.BigIntegerField()
    blocked = models.BooleanField(default=False)
    # Telegram's date of the update that last set `blocked`.
    blocked_date = models.BigIntegerField(default=0)
    # When the chat was last known to be open. A 403 to a call made before then is out of date.
    heard_at = models.DateTimeField(default=timezone.now)
    greeted = models.BooleanField(default=False)
    subscribed = models.BooleanField(default=True)
    # The message that last set `subscribed`.
    subscribed_date = models.BigIntegerField(default=0)
    subscribed_message_id = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Chat {self.chat_id}"


class CommandMark(models.Model):
    """The newest /claim or /cancel that a holder has sent for a pool."""

    holder = models.ForeignKey(Holder, models.CASCADE, related_name="+", db_index=False)
    # The database does not check this key, because that would make every refusal lock the pool.
    pool = models.ForeignKey(
        Pool, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    date = models.BigIntegerField()
    chat_id = models.BigIntegerField()
    message_id = models.BigIntegerField()
    marked_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_mark", fields=["holder", "pool"])]

    def __str__(self) -> str:
        return f"Mark {self.pk}"
