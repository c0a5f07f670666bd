from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.models.claims import Claim
from pools.models.pools import Pool


class Draw(models.Model):
    """A giveaway from the moment that its entries are final. Its pool's lock guards it."""

    class Stage(models.TextChoices):
        # `pools.draws.results.stage_of` gives these three. No row has them.
        OPEN = "open", "Taking entries"
        CLOSED = "closed", "Closed, not yet sealed"
        CALLED_OFF = "called_off", "Called off"

        SEALING = "sealing", "Sealing the entries"
        SEALED = "sealed", "Waiting for the beacon"
        # Also after DRAWN, while a prize is on its way to a reserve.
        AWARDING = "awarding", "Giving out the prizes"
        DRAWN = "drawn", "Drawn"

    class Obstacle(models.TextChoices):
        BEACON = "beacon"
        MEMBERSHIP = "membership"
        STOCK = "stock"
        FAULT = "fault"

    pool = models.OneToOneField(Pool, models.PROTECT, related_name="draw")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.SEALING)
    prizes = models.PositiveIntegerField()
    # The seal: these four are written together, once.
    sealed_at = models.DateTimeField(null=True, blank=True)
    digest = models.CharField(max_length=64, blank=True)
    round = models.PositiveBigIntegerField(null=True, blank=True)
    public_key = models.CharField(max_length=192, blank=True)
    # How many entries the organiser took out before the seal. Written with it.
    removed = models.PositiveIntegerField(default=0, db_default=0)
    signature = models.CharField(max_length=96, blank=True)
    # When every prize first had its winner, or the entries ran out.
    drawn_at = models.DateTimeField(null=True, blank=True)
    # How many places of the order have a pick.
    reached = models.PositiveIntegerField(default=0)
    # Up to this ticket, no claim is `entered` merely because nobody has marked it `lost` yet.
    marked = models.PositiveIntegerField(default=0)
    # When a worker should next look at it. Empty when there is nothing to do.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now)
    obstacle = models.CharField(max_length=10, choices=Obstacle, blank=True)
    obstacle_since = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Draw {self.pk}"

    @property
    def seal(self) -> str:
        """As the ledger has it."""
        return f"round {self.round}, digest {self.digest}"


class Pick(models.Model):
    """A ticket that the drawn order has reached: undecided, a winner, or passed over."""

    class Reason(models.TextChoices):
        LEFT = "left_chat", "Not in a required chat"
        BANNED = "banned", "Banned"
        WON_RECENTLY = "won_recently", "Won another giveaway recently"
        UNCOLLECTED = "uncollected", "Did not collect the prize in time"
        DECLINED = "declined", "Declined the prize"
        TAKEN_AWAY = "taken_away", "The organiser took the prize away"

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="picks", db_index=False)
    # From 1.
    place = models.PositiveIntegerField()
    claim = models.OneToOneField(Claim, models.PROTECT, related_name="pick")
    won_at = models.DateTimeField(null=True, blank=True)
    # Why it was passed over, before or after it won.
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    failed_checks = models.PositiveIntegerField(default=0)

    WINNING = Q(reason="", won_at__isnull=False)
    UNDECIDED = Q(reason="", won_at=None)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="pick_place", fields=["draw", "place"])]
        indexes = [
            models.Index(
                name="pick_undecided",
                fields=["draw", "failed_checks", "place"],
                condition=Q(reason="", won_at=None),
            )
        ]

    def __str__(self) -> str:
        return f"Pick {self.pk}"


class DrawPage(models.Model):
    """A stretch of one of a draw's long lists of numbers. See `pools.draws.lists`."""

    class Of(models.TextChoices):
        TICKETS = "tickets"  # Ascending, as sealed.
        ORDER = "order"  # The tickets as drawn.
        PLACES = "places"  # Each ticket's place, by its number. 0 if it was not sealed.

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="pages", db_index=False)
    of = models.CharField(max_length=10, choices=Of)
    number = models.PositiveIntegerField()
    packed = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="draw_page", fields=["draw", "of", "number"])]

    def __str__(self) -> str:
        return f"Page {self.pk}"
