"""What Dibs has noticed over time, so that a lasting trouble can be told from a passing one."""

from datetime import timedelta

from django.db import models


class Reception(models.Model):
    """Whether updates have a way in. Written by `bot.inbox.reception`."""

    bot_id = models.BigIntegerField(primary_key=True)
    # The last time that Telegram had a webhook, and since when each look has found none.
    webhook_at = models.DateTimeField(null=True)
    no_webhook_since = models.DateTimeField(null=True)
    # The last look that Telegram answered, and since when each has failed.
    looked_at = models.DateTimeField(null=True)
    unanswered_since = models.DateTimeField(null=True)
    # The last time that one of Dibs's pollers was at work.
    polled_at = models.DateTimeField(null=True)
    # The first and the last of a series of polls that another poller cut off.
    rival_since = models.DateTimeField(null=True)
    rival_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Reception of bot {self.pk}"


class Flood(models.Model):
    """The latest series of 429s. There is one row, written under the lock of the pace row."""

    # The end of the last wait, and the sum of the series' waits.
    until = models.DateTimeField()
    waited = models.DurationField(default=timedelta)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "Flood"
