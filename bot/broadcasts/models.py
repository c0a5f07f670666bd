from datetime import datetime
from typing import Any

from django.db import models
from django.utils import timezone

from bot.models import Message
from pools.kit import bots
from pools.models import Claim, Pool


class Broadcast(models.Model):
    """One text for many people. Kept for ever, so that its key can never send it again."""

    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"  # Or scheduled, until `start_at`.
        PAUSED = "paused"
        DONE = "done"
        FAILED = "failed"  # It is over, and reached nobody.
        CANCELLED = "cancelled"

    class Attendance(models.TextChoices):
        CAME = "came", "Only those who came"
        ABSENT = "absent", "Only those who did not come"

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
    attendance = models.CharField(
        max_length=6,
        choices=Attendance,
        blank=True,
        db_default="",
        default="",
        help_text="For an event: by who was let in at the door, on any day. One for those who did "
        "not come waits until the event is over.",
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
    # How many copies were in each state when it ended. The copies themselves get pruned.
    totals = models.JSONField(default=dict, editable=False)
    created_by = models.CharField(max_length=200, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.key

    @property
    def leaves_at(self) -> datetime | None:
        """The earliest time to send it. Nobody has failed to come before the event is over."""
        is_for_absent = self.attendance == self.Attendance.ABSENT
        end = self.pool.kind.end if self.pool and is_for_absent else None
        return max(filter(None, [self.start_at, end]), default=None)

    @property
    def is_early(self) -> bool:
        return bool(self.leaves_at and self.leaves_at > timezone.now())

    def is_for(self, claim: Claim) -> bool:
        """Whether this claim in its pool makes the holder a recipient."""
        came = self.Attendance.CAME if claim.checked_in_at else self.Attendance.ABSENT
        return claim.state == Claim.State.GRANTED and self.attendance in ("", came)

    def params_in(self, language: str) -> dict[str, Any]:
        params: dict[str, Any] = self.versions.get(language, self.params)
        return params
