import re
import secrets
from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.models.claims import MAX_REF, MAX_SOURCE, Holder
from pools.models.pools import Pool

# A token is one character longer than a slug can be, so a pool's link is never taken for one.
TOKEN = re.compile(r"dibs-[0-9a-f]{44}")
STATUSES = ("unused", "used", "expired")


def new_token() -> str:
    return f"dibs-{secrets.token_hex(22)}"


class PersonalLink(models.Model):
    """A link to one pool for one of the operator's own users. It changes under the pool's lock."""

    pool = models.ForeignKey(Pool, models.PROTECT, related_name="links", db_index=False)
    token = models.CharField(max_length=64, unique=True, default=new_token, editable=False)
    # The operator's own name for the user. It is emptied when the holder is erased.
    ref = models.CharField(max_length=MAX_REF, blank=True)
    source = models.CharField(max_length=MAX_SOURCE, blank=True)
    # The first person who claimed by it. From then on it admits nobody else.
    holder = models.ForeignKey(Holder, models.PROTECT, null=True, blank=True, related_name="links")
    expires_at = models.DateTimeField(null=True, blank=True)
    # A used link is kept when it is revoked, and its ref is then free for a new one.
    revoked_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_live_link_a_ref",
                fields=["pool", "ref"],
                condition=~Q(ref="") & Q(revoked_at=None),
            ),
        ]
        indexes = [
            models.Index(name="link_ref", fields=["pool", "ref"]),
            models.Index(name="link_cursor", fields=["pool", "id"]),
            models.Index(name="link_unused", fields=["expires_at"], condition=Q(holder=None)),
        ]

    def __str__(self) -> str:
        # This reaches logs and the admin's history, so it has neither the token nor the ref.
        return f"Link {self.pk}"

    def has_expired(self, now: datetime) -> bool:
        return bool(self.expires_at and self.expires_at <= now)

    def status(self, now: datetime) -> str:
        return "used" if self.holder_id else "expired" if self.has_expired(now) else "unused"
