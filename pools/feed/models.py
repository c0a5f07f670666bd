"""The order in which the ledger's events were found committed. `pools.feed.positions` keeps it."""

from django.db import models


class FeedHead(models.Model):
    """How far positions have been given. The only row, and the lock of whoever gives more."""

    position = models.BigIntegerField(default=0)
    # Every event up to this id has its position, but for those in `gaps`.
    highest_id = models.BigIntegerField(default=0)
    # Ranges of ids, as [first, last], that an open transaction may yet commit.
    gaps = models.JSONField(default=list)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Position {self.position}"


class FeedRun(models.Model):
    """Events with consecutive ids at consecutive positions. A whole rush may be one row."""

    last_position = models.BigIntegerField(unique=True)
    last_id = models.BigIntegerField()
    length = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Events {self.first_id} to {self.last_id}"

    @property
    def first_id(self) -> int:
        return self.last_id - self.length + 1

    @property
    def offset(self) -> int:
        """An event's position, less its id."""
        return self.last_position - self.last_id
