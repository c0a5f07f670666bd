"""Issuing, revoking and forgetting personal links."""

from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from pools.links.models import PersonalLink
from pools.links.payloads import read_tag
from pools.locks import lock_pools
from pools.models import Pool
from pools.models.claims import MAX_REF
from pools.pruning import delete_in_chunks

# An unused link is kept for this long, so that whoever opens it late is told that it has expired.
KEEP_EXPIRED = timedelta(days=30)


@transaction.atomic
def issue(pool: Pool, ref: str, **terms: Any) -> tuple[PersonalLink, bool]:
    """The pool's one link for `ref` that has not been revoked, and whether it is new.

    Of `source` and `expires_at`, those that are given replace what the link had.
    """
    if not (ref and ref == ref.strip() and ref.isprintable() and len(ref) <= MAX_REF):
        why = f"Use 1 to {MAX_REF} visible characters, with no space at either end."
        raise ValidationError({"ref": why})
    if "source" in terms:
        terms["source"] = read_tag(terms["source"])
    expires_at: datetime | None = terms.get("expires_at")
    if expires_at and expires_at <= timezone.now():
        raise ValidationError({"expires_at": "This time has passed."})
    (pool,) = lock_pools([pool.pk])
    pool.refuse_if_called_off()
    return pool.links.update_or_create(ref=ref, revoked_at=None, defaults=terms)


@transaction.atomic
def revoke(link: PersonalLink) -> None:
    """An unused link is deleted. A used one is ended for good, and its claim stays."""
    lock_pools([link.pool_id])
    now, row = timezone.now(), PersonalLink.objects.filter(pk=link.pk)
    row.filter(holder=None).delete()
    row.exclude(expires_at__lte=now).update(expires_at=now)
    row.filter(revoked_at=None).update(revoked_at=now)


def prune() -> None:
    old = PersonalLink.objects.filter(holder=None, expires_at__lt=timezone.now() - KEEP_EXPIRED)
    delete_in_chunks(old)
