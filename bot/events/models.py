from django.db import models

from pools.models import Pool


class Mailing(models.Model):
    """How far one reminder, or the news of one change, has been queued. It is never pruned."""

    pool = models.ForeignKey(Pool, models.PROTECT, related_name="mailings", db_index=False)
    # The pool's `revision` that it speaks of.
    revision = models.PositiveIntegerField()
    # A reminder's seconds before the start. The news of the revision itself has 0.
    lead = models.PositiveIntegerField()
    # People are queued in the order of their claims' ids. This is the last one queued.
    cursor = models.BigIntegerField(default=0)
    is_done = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="mailing_once", fields=["pool", "revision", "lead"])
        ]

    def __str__(self) -> str:
        return f"Mailing {self.pk}"
