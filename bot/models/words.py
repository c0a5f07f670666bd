from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.models import Pool


class Wording(models.Model):
    """An operator's own words for a built-in text. Change it through `bot.words.rewording`."""

    # That of a `Phrase`. A row whose text has been retired is ignored.
    name = models.CharField(max_length=80)
    language = models.CharField(max_length=12)
    # Empty is the whole bot.
    pool = models.ForeignKey(Pool, models.PROTECT, null=True, blank=True, related_name="wordings")
    # By plural category. A text with no count has only `other`.
    forms = models.JSONField()
    changed_by = models.CharField(max_length=200)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "text of the bot"
        verbose_name_plural = "bot's texts"
        constraints = [
            models.UniqueConstraint(name="one_wording_a_pool", fields=["name", "language", "pool"]),
            models.UniqueConstraint(
                name="one_wording", fields=["name", "language"], condition=Q(pool=None)
            ),
        ]

    def __str__(self) -> str:
        """The admin's history goes by this, which outlasts a reset."""
        return f"{self.name} ({self.language}{f', {self.pool.slug}' if self.pool else ''})"
