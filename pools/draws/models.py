from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.models.claims import Claim, Holder
from pools.models.pools import Code, Pool


class Draw(models.Model):
    """A giveaway from the moment that its entries are final. Its pool's lock guards it."""

    class Stage(models.TextChoices):
        # No row has these three. `pools.draws.results.stage_of` works them out from the pool.
        OPEN = "open", "Taking entries"
        CLOSED = "closed", "Closed, not yet sealed"
        CALLED_OFF = "called_off", "Called off"

        SEALING = "sealing", "Sealing the entries"
        SEALED = "sealed", "Waiting for the beacon"
        # A draw returns to this stage while a prize is on its way to a reserve.
        AWARDING = "awarding", "Giving out the prizes"
        DRAWN = "drawn", "Drawn"

    class Obstacle(models.TextChoices):
        BEACON = "beacon"
        # A required chat cannot be checked.
        MEMBERSHIP = "membership"
        # The chats can be checked, but Telegram cannot find a would-be winner.
        PERSON = "person"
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
    # How long a would-be winner whom Telegram cannot find has to open the bot. It is written with
    # the seal, and is 0 if the giveaway requires no chat.
    confirm_seconds = models.PositiveIntegerField(default=0, db_default=0)
    # How many chats the pool required at its last change, so that dropping one is noticed.
    chats = models.PositiveSmallIntegerField(default=0, db_default=0)
    # The ranks of the named prizes that had codes of their own when the entries became final.
    coded = models.JSONField(default=list, blank=True)
    signature = models.CharField(max_length=96, blank=True)
    # When every prize first had its winner, or the entries ran out.
    drawn_at = models.DateTimeField(null=True, blank=True)
    # How many places of the order have a pick.
    reached = models.PositiveIntegerField(default=0)
    # How many prizes have no winner because no code is in stock for them, and since when.
    unfilled = models.PositiveIntegerField(default=0, db_default=0)
    unfilled_since = models.DateTimeField(null=True, blank=True)
    # The entries that did not win are marked `lost` in chunks. This is the last ticket so far.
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
        """The seal in the words that the ledger records."""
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
        UNCONFIRMED = "unconfirmed", "Telegram could not find them, and they did not open the bot"

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="picks", db_index=False)
    # From 1.
    place = models.PositiveIntegerField()
    # Where prizes are named, the place among the winners that it plays for, from 1. A reserve takes
    # over that of a pick who was passed over. Otherwise 0.
    position = models.PositiveIntegerField(default=0, db_default=0)
    claim = models.OneToOneField(Claim, models.PROTECT, related_name="pick")
    won_at = models.DateTimeField(null=True, blank=True)
    # Why it was passed over, before or after it won.
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    # Its time ran out, and no message had told its holder that the time was running.
    untold = models.BooleanField(default=False, db_default=False)
    failed_checks = models.PositiveIntegerField(default=0)
    # Telegram could not find the person, so they have until this time to open the bot.
    confirm_by = models.DateTimeField(null=True, blank=True)
    confirmed_at = models.DateTimeField(null=True, blank=True)
    # It won by opening the bot, while Telegram still could not say whether they are a member.
    won_unchecked = models.BooleanField(default=False, db_default=False)
    # The code that is set aside for it. That code stays in stock, and may even be withdrawn.
    code = models.ForeignKey(
        Code, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )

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


class Invitation(models.Model):
    """Someone new to a giveaway opened an entrant's link. It counts while they are in the draw."""

    pool = models.ForeignKey(Pool, models.PROTECT, related_name="+", db_index=False)
    holder = models.ForeignKey(Holder, models.PROTECT, related_name="invitations", db_index=False)
    # The ticket of the entrant whose link it was.
    inviter = models.PositiveIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="invited_once", fields=["holder", "pool"])]
        indexes = [models.Index(name="invitation_inviter", fields=["pool", "inviter"])]

    def __str__(self) -> str:
        return f"Invitation {self.pk}"


class Intervention(models.Model):
    """Something that the organiser did after the seal, and that could change who gets a prize."""

    class Act(models.TextChoices):
        PAUSED = "paused", "paused the giveaway"
        RESUMED = "resumed", "resumed the giveaway"
        CALLED_OFF = "called_off", "called the giveaway off"
        CHATS_DROPPED = "chats_dropped", "dropped required chats"
        CODES_ADDED = "codes_added", "added codes to the stock"
        CODES_REMOVED = "codes_removed", "took codes out of the stock"
        COLLECTED_FOR = "collected_for", "accepted a prize on its winner's behalf"
        NEWS_STOPPED = "news_stopped", "stopped the message to a ticket whose time then ran out"
        RULE_ADDED = "rule_added", "upgraded Dibs, which added the time to open the bot"

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="interventions")
    at = models.DateTimeField()
    act = models.CharField(max_length=16, choices=Act)
    # How many chats or codes it was, or which ticket it was about.
    count = models.PositiveIntegerField(null=True, blank=True)
    ticket = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Intervention {self.pk}"

    def describe(self) -> str:
        """What follows "the organiser". A proof from a later version may have an unknown act."""
        act = dict(self.Act.choices).get(self.act, f"did {self.act[:40]!r}")
        detail = f"ticket {self.ticket}" if self.ticket else self.count
        return f"{act} ({detail})" if detail else str(act)


class DrawPage(models.Model):
    """A stretch of one of a draw's long lists of numbers. See `pools.draws.lists`."""

    class Of(models.TextChoices):
        TICKETS = "tickets"  # Ascending, as sealed.
        ORDER = "order"  # The tickets as drawn.
        PLACES = "places"  # Each ticket's place, by its number. 0 if it was not sealed.
        CHANCES = "chances"  # Each ticket's extra chances, by its number. Empty if none has any.

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="pages", db_index=False)
    of = models.CharField(max_length=10, choices=Of)
    number = models.PositiveIntegerField()
    packed = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="draw_page", fields=["draw", "of", "number"])]

    def __str__(self) -> str:
        return f"Page {self.pk}"
