from django.conf import settings
from django.db import models

from pools.models.lineups import Lineup
from pools.models.pools import Pool


class Doorkeeper(models.Model):
    """A login of the Door role, and a pool or a lineup at whose door it works."""

    pool = models.ForeignKey(
        Pool, models.CASCADE, null=True, related_name="doorkeepers", db_index=False
    )
    lineup = models.ForeignKey(
        Lineup, models.CASCADE, null=True, related_name="doorkeepers", db_index=False
    )
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="doors")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="doorkeeper_once", fields=["pool", "user"]),
            models.UniqueConstraint(name="lineup_doorkeeper_once", fields=["lineup", "user"]),
        ]

    def __str__(self) -> str:
        return f"Doorkeeper {self.pk}"
