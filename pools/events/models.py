from django.db import models
from django.utils import timezone


class Series(models.Model):
    """An event that repeats. Each date is a pool. Change it through `pools.events.series`.

    An *occurrence* is a time that the rule gives, on the wall clock, as in 2027-03-23T19:00:00.
    """

    # That of its first date. In the bot it names the next date.
    slug = models.CharField(max_length=48, unique=True)
    # An RRULE, counted from the occurrence `anchor`. Empty once an operator has stopped it.
    rule = models.CharField(max_length=200, blank=True)
    anchor = models.CharField(max_length=26)
    # What a new date is made with: the pool's fields, and for each of its times the seconds on the
    # wall clock from the occurrence. A change to one date alone does not reach them.
    settings = models.JSONField(default=dict)
    offsets = models.JSONField(default=dict)
    # Days, as in 2027-04-06, on which no date is made.
    skipped = models.JSONField(default=list)
    # Whether each date is posted where the one before it was.
    is_posted = models.BooleanField(default=True)
    # The date that comes next is made by then at the latest. Empty when there is none.
    due_at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        verbose_name_plural = "series"
        default_permissions = ()

    def __str__(self) -> str:
        return self.slug
