from django.db import models


class Uptime(models.Model):
    """When Dibs could take in updates. There is at most one row, written by `pools.outages`."""

    # The last time that a server or a poller was known to be taking them.
    listening_at = models.DateTimeField()
    # The start and the end of the last outage.
    down_since = models.DateTimeField(null=True)
    back_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "Uptime"
