from django.conf import settings
from django.db import models

from pools.models import ApiKey, Lineup, Pool


class Access(models.Model):
    """What one key or login is limited to. One that has no such row reaches everything."""

    key = models.OneToOneField(ApiKey, models.CASCADE, null=True, related_name="access")
    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="access"
    )
    # The first date of a series has the series' name, and stands here for all its dates.
    pools = models.ManyToManyField(Pool, related_name="+")
    lineups = models.ManyToManyField(Lineup, related_name="+")

    class Meta:
        default_permissions = ()
        verbose_name_plural = "access"

    def __str__(self) -> str:
        return ", ".join(self.names()) or "Nothing"

    def names(self) -> list[str]:
        return sorted(row.slug for rows in (self.lineups, self.pools) for row in rows.all())
