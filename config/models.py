from django.db import models
from django.utils import timezone


class Alert(models.Model):
    """One warning in one channel. The row outlasts the warning a little, to notice its return."""

    channel = models.CharField(max_length=10, default="mail")
    key = models.CharField(max_length=200)
    # When the alert is to be sent, or None once it has been.
    due_at = models.DateTimeField(null=True)
    # When it was last sent, by mail or to the chat.
    mailed_at = models.DateTimeField(null=True)
    times_told = models.PositiveIntegerField(default=0)
    has_ended = models.BooleanField(default=False)
    # The time of the figures on which it was last changed.
    changed_at = models.DateTimeField(null=True)
    # The tries that have failed since it fell due, and the last one's cause.
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_alert", fields=["channel", "key"])]

    def __str__(self) -> str:
        return self.key


class Fingerprint(models.Model):
    """A digest of one of the deployment's secrets, by which its processes find that they agree."""

    setting = models.CharField(max_length=40, primary_key=True)
    digest = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.setting


class Receipt(models.Model):
    """A form that an operator has sent, and what came of it. See `config.console.once`."""

    key = models.CharField(max_length=64, primary_key=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Empty until the request has ended.
    leads_to = models.TextField(blank=True)
    # The level and text of each message.
    said = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.key


class RestoreStep(models.Model):
    """Something that an operator must check or do after a restore, because Dibs cannot know it."""

    text = models.TextField("what to do")
    done_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "step after a restore"
        verbose_name_plural = "steps after a restore"
        default_permissions = ("view", "change")

    def __str__(self) -> str:
        return f"Step {self.pk}"
