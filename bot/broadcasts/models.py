from typing import Any

from django.db import models
from django.utils import timezone

from bot.models import Message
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
