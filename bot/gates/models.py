from django.db import models
from django.utils import timezone

from bot.channels.causes import means_no_such_chat
from pools.models import Holder, Pool


class Gate(models.Model):
    """A chat that some pool requires, under the name by which the pool requires it."""

    # Telegram gives a stray error now and then, so fewer failures in a row raise no warning.
    MANY_FAILURES = 3

    chat = models.CharField(max_length=40, primary_key=True)
    title = models.CharField(max_length=255, blank=True)
    username = models.CharField(max_length=64, blank=True)
    # Why the bot cannot check members there. Empty if it can.
    problem = models.TextField(blank=True)
    # Whether Dibs has asked Telegram about the chat since a pool last began to require it.
    inspected = models.BooleanField(default=False)
    # Every username that it has been seen with, in lower case.
    known_as = models.JSONField(default=list)
    # How many claimants' checks have failed in a row, and the last one's error, time and user id.
    failures = models.PositiveIntegerField(default=0)
    failure = models.TextField(blank=True)
    failed_at = models.DateTimeField(null=True, blank=True)
    failed_for = models.BigIntegerField(null=True, blank=True)
    # For a username that leads to no chat: how often it was looked up, and when it will be again.
    misses = models.PositiveIntegerField(default=0, db_default=0)
    next_look_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.title or self.chat

    @property
    def trouble(self) -> str:
        return self.problem or (self.failure if self.failures >= self.MANY_FAILURES else "")

    @classmethod
    def unknown_names(cls, pool: Pool) -> tuple[str, ...]:
        """The pool's usernames that lead to no chat. Each check would spend a look-up on them."""
        names = [chat for chat in pool.required_chats if chat.startswith("@")]
        gates = cls.objects.filter(pk__in=names) if names else ()
        return tuple(gate.chat for gate in gates if means_no_such_chat(gate.trouble))


class KeptClaim(models.Model):
    """A claim whose membership check is still to be answered. Written under the holder's lock."""

    holder = models.ForeignKey(Holder, models.CASCADE, related_name="+", db_index=False)
    # A constraint would make each insert lock the pool's row, and so wait for a busy pool.
    pool = models.ForeignKey(
        Pool, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    party = models.BigIntegerField(null=True)
    source = models.TextField(blank=True)
    token = models.TextField(blank=True)
    asked_at = models.DateTimeField()
    # It is not checked before this time, because a check is under way or Telegram asked for a wait.
    due_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="kept_once", fields=["holder", "pool"])]
        indexes = [models.Index(name="kept_in_line", fields=["pool", "asked_at", "id"])]

    def __str__(self) -> str:
        return f"Kept claim {self.pk}"

    @classmethod
    def in_line(cls, pool: Pool) -> "models.QuerySet[KeptClaim]":
        return cls.objects.filter(pool=pool).order_by("asked_at", "pk")


class Challenge(models.Model):
    """Where a person stands with a pool's challenge. It is written under the holder's lock."""

    holder = models.ForeignKey(Holder, models.CASCADE, related_name="+", db_index=False)
    # It has no constraint, for the same reason as that of a kept claim.
    pool = models.ForeignKey(
        Pool, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    # The number of the picture that they are being shown twice.
    answer = models.PositiveSmallIntegerField()
    wrong_answers = models.PositiveIntegerField(default=0)
    wait_until = models.DateTimeField(null=True, blank=True)
    passed = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="challenge_once", fields=["holder", "pool"])]

    def __str__(self) -> str:
        return f"Challenge {self.pk}"
