import re
import secrets
from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.models.claims import MAX_REF, MAX_SOURCE, Holder
from pools.models.pools import Pool

# One character longer than a slug can be, so that no pool's link is ever taken for one.
TOKEN = re.compile(r"dibs-[0-9a-f]{44}")
STATUSES = ("unused", "used", "expired")


def new_token() -> str:
    return f"dibs-{secrets.token_hex(22)}"


class PersonalLink(models.Model):
    """A link to one pool for one of the operator's own users. It changes under the pool's lock."""

    pool = models.ForeignKey(Pool, models.PROTECT, related_name="links", db_index=False)
    token = models.CharField(max_length=64, unique=True, default=new_token, editable=False)
    # Empty once its holder has been erased.
    ref = models.CharField(max_length=MAX_REF, blank=True)
    source = models.CharField(max_length=MAX_SOURCE, blank=True)
    # The first to claim by it. From then on it serves nobody else.
    holder = models.ForeignKey(Holder, models.PROTECT, null=True, blank=True, related_name="links")
    expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_link_a_ref", fields=["pool", "ref"], condition=~Q(ref="")
            ),
        ]
        indexes = [
            models.Index(name="link_cursor", fields=["pool", "id"]),
            models.Index(name="link_unused", fields=["expires_at"], condition=Q(holder=None)),
        ]

    def __str__(self) -> str:
        # Never the token or the ref: this reaches logs and the admin's history.
        return f"Link {self.pk}"

    def has_expired(self, now: datetime) -> bool:
        return bool(self.expires_at and self.expires_at <= now)

    def status(self, now: datetime) -> str:
        return "used" if self.holder_id else "expired" if self.has_expired(now) else "unused"
