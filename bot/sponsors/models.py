import secrets

from django.db import models
from django.utils import timezone

from pools.models import Holder, Pool


class Step(models.Model):
    """Something that a person did in a chat for a pool. It is written under the holder's lock."""

    holder = models.ForeignKey(Holder, models.CASCADE, related_name="+", db_index=False)
    # A constraint would make each refusal lock the pool's row.
    pool = models.ForeignKey(
        Pool, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    chat_id = models.BigIntegerField()
    at = models.DateTimeField()

    class Meta:
        abstract = True


class Visit(Step):
    """The chat of the first post that the person pressed. The claim may follow in the bot."""

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="visit_once", fields=["holder", "pool"])]
        indexes = [models.Index(name="visit_chat", fields=["pool", "chat_id"])]

    def __str__(self) -> str:
        return f"Visit {self.pk}"


class Turnaway(Step):
    """The person was refused for not being in this required chat."""

    # When a later check found them in it.
    joined_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="turnaway_once", fields=["holder", "pool", "chat_id"])
        ]
        indexes = [models.Index(name="turnaway_chat", fields=["pool", "chat_id"])]

    def __str__(self) -> str:
        return f"Turnaway {self.pk}"


def new_token() -> str:
    return secrets.token_hex(16)


class SponsorLink(models.Model):
    """The secret address of one chat's totals in one pool. Revoking it deletes the row."""

    token = models.CharField(max_length=32, unique=True, default=new_token)
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="+", db_index=False)
    chat_id = models.BigIntegerField()
    created_by = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="sponsor_link_once", fields=["pool", "chat_id"])
        ]

    def __str__(self) -> str:
        return f"Sponsor's link {self.pk}"
