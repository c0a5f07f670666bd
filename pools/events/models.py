from datetime import timedelta
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone


class Series(models.Model):
    """An event that repeats. Each date is a pool. Change it through `pools.events.series`.

    An *occurrence* is a start that the series gives, on the wall clock, as in 2027-03-23T19:00:00.
    The *pattern* is what each new date is made from. A change to one date alone does not reach it.
    """

    # The slug of its first date. In the bot it names the series, and leads to the next date.
    slug = models.CharField(max_length=48, unique=True)
    # An RRULE that begins at the time `anchor`. It is empty once an operator has stopped it.
    rule = models.CharField(max_length=250, blank=True)
    anchor = models.CharField(max_length=26)
    # How many of the series' dates came before the anchor. The rule's COUNT includes them.
    counted = models.PositiveIntegerField(default=0)
    # The seconds from each time of the rule to its occurrence. An earlier release moved a series in
    # this way, and such dates may fit no rule. The next move or new rule sets it back to zero.
    shift_seconds = models.FloatField(default=0)
    # Days, as in 2027-04-06, on which no date is made.
    skipped = models.JSONField(default=list)

    # The pattern: a pool's settings, the seconds on the wall clock from its start to each of its
    # times, and its rows in other tables.
    settings = models.JSONField(default=dict)
    offsets = models.JSONField(default=dict)
    belongings = models.JSONField(default=dict)
    # This keeps the photo of the pattern's post from being pruned while no date has it.
    photo = models.ForeignKey("Photo", models.PROTECT, null=True, related_name="series")

    # For time slots: the lineup that each new date joins, and how many days ahead they are made.
    lineup = models.ForeignKey("Lineup", models.PROTECT, null=True, related_name="series")
    days_ahead = models.PositiveSmallIntegerField(default=0)

    # Whether each date is posted in the chats in which the series was last posted.
    is_posted = models.BooleanField(default=True)
    # The next date is made by then at the latest. It is empty when there is no next date.
    due_at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        verbose_name_plural = "series"
        default_permissions = ()

    def __str__(self) -> str:
        return self.slug

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings["time_zone"])

    @property
    def shift(self) -> timedelta:
        return timedelta(seconds=self.shift_seconds)
