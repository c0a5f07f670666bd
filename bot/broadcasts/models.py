from datetime import datetime
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from bot.models import Message
from pools.kit import bots
from pools.models import Lineup, Pool
from pools.posts.models import Photo


class Broadcast(models.Model):
    """One text for many people. Kept for ever, so that its key can never send it again."""

    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"  # Or scheduled, until `start_at`.
        PAUSED = "paused"
        DONE = "done"
        FAILED = "failed"  # It is over, and reached nobody.
        CANCELLED = "cancelled"

    class Audience(models.TextChoices):
        HOLDERS = "", "Those who have a slot"
        CAME = "came", "Those who came"
        ABSENT = "absent", "Those who did not come"
        WAITLIST = "waitlist", "Those on the waitlist"
        ENTRANTS = "entrants", "Those who entered"
        NOT_WON = "not_won", "Those who did not win"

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
    lineup = models.ForeignKey(
        Lineup,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="broadcasts",
        help_text="In place of a pool. Someone who is in several of its options gets one copy.",
    )
    audience = models.CharField(
        max_length=8,
        choices=Audience,
        blank=True,
        db_default="",
        default="",
        help_text="Which of the pool's people. One for those who did not come waits until the "
        "event is over, and one for those who did not win waits for the draw.",
    )
    photo = models.ForeignKey(
        Photo, models.PROTECT, null=True, blank=True, editable=False, related_name="broadcasts"
    )
    button = models.CharField(
        "button's label", max_length=64, blank=True, db_default="", default=""
    )
    button_to = models.CharField(
        "the button leads to",
        max_length=500,
        blank=True,
        db_default="",
        default="",
        help_text="A link, or the short name of a pool or lineup to claim in.",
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
    def subject(self) -> Pool | Lineup | None:
        """Whose people it is for. With None it is for all subscribers."""
        return self.pool or self.lineup

    @cached_property
    def pools(self) -> list[Pool]:
        return list(self.lineup.options.all()) if self.lineup else [self.pool] if self.pool else []

    @property
    def leaves_at(self) -> datetime | None:
        """The earliest time to send it. Nobody has failed to come before the event is over."""
        times = [self.start_at]
        if self.audience == self.Audience.ABSENT:
            times += [pool.kind.end for pool in self.pools if not pool.called_off_at]
        return max(filter(None, times), default=None)

    @property
    def awaits_draw(self) -> bool:
        if self.audience != self.Audience.NOT_WON:
            return False
        undrawn = Pool.objects.filter(pk=self.pool_id or 0, draw__drawn_at=None, called_off_at=None)
        return undrawn.exists()

    @property
    def is_early(self) -> bool:
        return bool(self.leaves_at and self.leaves_at > timezone.now()) or self.awaits_draw

    def params_in(self, language: str) -> dict[str, Any]:
        params: dict[str, Any] = self.versions.get(language, self.params)
        return params
