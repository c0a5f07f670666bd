from typing import Any

from django.db import models
from django.utils import timezone

from bot.models.outbox import Message
from pools.kit import bots
from pools.models import Pool


class Broadcast(models.Model):
    """One text for many people. Kept for ever, so that its key can never send it again."""

    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"  # Or scheduled, until `start_at`.
        PAUSED = "paused"
        DONE = "done"
        FAILED = "failed"  # It is over, and reached nobody.
        CANCELLED = "cancelled"

    key = models.CharField(max_length=100, unique=True)
    text = models.TextField(
        help_text='Telegram\'s HTML: <b>, <i>, <u>, <s>, <code>, <pre>, <a href="...">.'
    )
    params = models.JSONField(default=dict, editable=False)
    # Such as {"de": {"text": "..."}}, and the `params` of each of those languages.
    translations = models.JSONField(default=dict, blank=True, editable=False)
    versions = models.JSONField(default=dict, blank=True, editable=False)
    pool = models.ForeignKey(
        Pool,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="broadcasts",
        help_text="Only to those who have a slot in this pool. Empty is all subscribers.",
    )
    about_slot = models.BooleanField(
        "news about the slot itself",
        default=False,
        help_text="Also reaches the pool's holders who sent /stop. Never for advertising.",
    )
    paid = models.BooleanField(
        "paid broadcast",
        default=False,
        help_text="Up to 1,000 messages a second, for 0.1 Star each from the bot's balance.",
    )
    start_at = models.DateTimeField(null=True, blank=True, help_text="Empty starts it at once.")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, db_index=True)
    # The bot that it was started for. Under another token it waits.
    bot_id = models.BigIntegerField(default=bots.bot_id, editable=False)
    # Telegram's words, if it refused the paid rate. That switched `paid` off.
    paid_refused = models.TextField(blank=True, editable=False)
    last_test = models.ForeignKey(
        Message, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    # How many of the pool's holders were left out for having sent /stop.
    skipped = models.PositiveIntegerField(default=0, editable=False)
    # Recipients are queued in the order of their holder ids. This is the last one queued.
    cursor = models.BigIntegerField(default=0, editable=False)
    all_queued = models.BooleanField(default=False, editable=False)
    # Messages by state when it ended, which outlives the pruned rows.
    totals = models.JSONField(default=dict, editable=False)
    created_by = models.CharField(max_length=200, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.key

    def params_in(self, language: str) -> dict[str, Any]:
        params: dict[str, Any] = self.versions.get(language, self.params)
        return params


class Post(models.Model):
    """A pool's post in a channel or group, which is edited as the pool fills."""

    pool = models.ForeignKey(Pool, models.PROTECT, related_name="posts")
    chat_id = models.BigIntegerField()
    # In a forum, the topic. Its General topic and every other chat have 0.
    topic_id = models.BigIntegerField(default=0)
    # What the chat was called when Telegram was last asked, and why the bot could not post there.
    chat_name = models.CharField(max_length=330, blank=True)
    # False for a channel, and until Telegram has said what the chat is.
    in_group = models.BooleanField(default=False, db_default=False)
    obstacle = models.TextField(blank=True)
    chat_seen_at = models.DateTimeField(null=True, blank=True)
    # Empty while the post waits for the pool to open.
    message = models.OneToOneField(
        Message, models.PROTECT, null=True, blank=True, related_name="post"
    )
    waits_for_opening = models.BooleanField(default=False)
    last_edit = models.OneToOneField(
        Message, models.PROTECT, null=True, blank=True, related_name="edited_post"
    )
    # Why the last edit was refused, kept while it is tried again.
    edit_refusal = models.TextField(blank=True)
    # When its text was last compared with the pool: for a change of the pool, and for any reason.
    checked_at = models.DateTimeField(default=timezone.now)
    worded_at = models.DateTimeField(null=True, blank=True)
    # The operator who ended its posting and its edits.
    given_up_by = models.CharField(max_length=200, blank=True)
    created_by = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="post_waits_once",
                fields=["pool", "chat_id", "topic_id"],
                condition=models.Q(waits_for_opening=True),
            ),
        ]

    def __str__(self) -> str:
        return f"Post in {self.place}"

    @property
    def place(self) -> str:
        chat = self.chat_name or str(self.chat_id)
        return f"{chat}, topic {self.topic_id}" if self.topic_id else chat
