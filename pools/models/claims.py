from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.kit.rows import CrowdModel
from pools.languages import language_choices, language_to_speak
from pools.models.pools import Code, Pool

MAX_REF = 200
MAX_NOTE = 500
# What Telegram's 64 characters leave after the shortest slug and two hyphens.
MAX_SOURCE = 61


class Holder(CrowdModel):
    """Someone who can hold slots: `tg:<user id>`, or any other key for the API's own users."""

    key = models.CharField(max_length=200)
    name = models.CharField(max_length=200, blank=True)
    username = models.CharField(max_length=64, blank=True)
    # Chosen with /language, or set through the API. Empty follows their app.
    language = models.CharField(max_length=12, blank=True, default="", choices=language_choices)
    # The tag that their app last gave, which may be of a language that Dibs lacks.
    app_language = models.CharField(max_length=12, blank=True, default="")
    banned = models.BooleanField(default=False)
    erased_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "person"
        verbose_name_plural = "people"
        # `unique=True` would add a second index for LIKE, which every new person would pay for.
        constraints = [models.UniqueConstraint(name="holder_key", fields=["key"])]

    def __str__(self) -> str:
        # Never the name: this reaches logs and the admin's history, which erasure leaves alone.
        return self.key

    @property
    def is_erased(self) -> bool:
        """`erased_at` outlasts a return, so that a late update can still be told from a new one."""
        return bool(self.erased_at) and not self.name

    @property
    def reads(self) -> str:
        """The language to speak to them."""
        return language_to_speak(self.language, self.app_language)

    @staticmethod
    def key_of(telegram_id: int) -> str:
        return f"tg:{telegram_id}"

    @property
    def telegram_id(self) -> int | None:
        number = self.key.removeprefix("tg:")
        return int(number) if number != self.key and number.isdecimal() else None


class Claim(CrowdModel):
    """One holder's slot or place in one pool. Only `pools.books.Books.move` changes its state."""

    class State(models.TextChoices):
        GRANTED = "granted"
        HELD = "held"
        OFFERED = "offered"
        WAITING = "waiting"
        RELEASED = "released"
        EXPIRED = "expired"
        ENTERED = "entered"
        LOST = "lost"  # A reserve, or passed over. A reserve may yet win.
        APPLIED = "applied"
        DECLINED = "declined"  # They cannot apply again until an operator releases the claim.

    class Awaits(models.TextChoices):
        """What a hold waits for. It may wait for answers first, and then for one of the others."""

        STARS = "", "Stars"
        ANSWERS = "answers"
        PAYMENT = "payment"
        CONFIRMATION = "confirmation"

    TIMED = (State.HELD, State.OFFERED)
    TAKING = (State.GRANTED, *TIMED)
    LIVE = (*TAKING, State.WAITING, State.ENTERED, State.APPLIED)

    pool = models.ForeignKey(Pool, models.PROTECT, related_name="claims", db_index=False)
    holder = models.ForeignKey(Holder, models.PROTECT, related_name="claims")
    state = models.CharField(max_length=10, choices=State)
    code = models.OneToOneField(Code, models.PROTECT, null=True, blank=True, related_name="claim")
    # In a giveaway a person has one claim and one ticket, even if they withdraw and return.
    ticket = models.PositiveIntegerField(null=True, blank=True)
    # The waitlist is ordered by (rank, id). Moving someone to its head lowers their rank.
    rank = models.IntegerField(default=0)
    # How many slots it takes, or waits for.
    party = models.PositiveSmallIntegerField(default=1, db_default=1)
    # For the whole party.
    price_stars = models.PositiveIntegerField("price in Stars", default=0)
    # The same for a price that is paid outside Telegram, and whether that has been received.
    price = models.CharField(max_length=40, blank=True, default="", db_default="")
    is_paid = models.BooleanField(default=False, db_default=False)
    # It stays when the hold ends, and then says what the hold last waited for.
    awaits = models.CharField(max_length=12, choices=Awaits, blank=True, default="", db_default="")
    # If the API has reserved it: how long its hold lasts.
    hold_seconds = models.PositiveIntegerField(default=0, db_default=0)
    reminded = models.BooleanField(default=False, db_default=False)
    # The API's own data about it, and the operator's note with a decision. Erasure removes both.
    metadata = models.JSONField(null=True, blank=True)
    note = models.CharField(max_length=MAX_NOTE, blank=True, default="", db_default="")
    # The campaign tag of the link that it came by, and whom a personal link was issued for.
    source = models.CharField(max_length=MAX_SOURCE, blank=True, default="", db_default="")
    ref = models.CharField(max_length=MAX_REF, blank=True, default="", db_default="")
    # Empty on a hold or an offer while its clock is stopped, until the holder has been told.
    expires_at = models.DateTimeField(null=True, blank=True)
    extensions = models.PositiveSmallIntegerField(default=0)
    claimed_at = models.DateTimeField(default=timezone.now)
    # When the slot, and so its code, may first have been shown to the holder.
    collected_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)
    # When its whole party was let in at the door. The ledger says by whom.
    checked_in_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_live_claim_a_holder",
                fields=["pool", "holder"],
                condition=Q(state__in=["granted", "held", "offered", "waiting", "applied"]),
            ),
            models.UniqueConstraint(
                name="one_live_claim_a_ref",
                fields=["pool", "ref"],
                condition=~Q(ref="") & Q(ended_at=None),
            ),
            models.UniqueConstraint(
                name="one_ticket_a_holder",
                fields=["holder", "pool"],
                condition=Q(ticket__isnull=False),
            ),
            models.UniqueConstraint(
                name="ticket_once_a_pool",
                fields=["pool", "ticket"],
                condition=Q(ticket__isnull=False),
            ),
        ]
        indexes = [
            models.Index(name="claim_line", fields=["pool", "state", "rank", "id"]),
            models.Index(name="claim_deadline", fields=["state", "expires_at"]),
        ]
        permissions = [("admit_claim", "Can let people in at the doors that they are given")]

    def __str__(self) -> str:
        return f"Claim {self.pk}"

    @property
    def is_live(self) -> bool:
        return self.state in self.LIVE

    @property
    def is_priced(self) -> bool:
        return bool(self.price_stars or self.price)

    @property
    def is_bought(self) -> bool:
        """Whether money has been paid for it, which its end would have to return."""
        return self.state == self.State.GRANTED and bool(self.price_stars or self.is_paid)

    @property
    def has_invoice(self) -> bool:
        return self.state == self.State.HELD and self.awaits == self.Awaits.STARS

    @property
    def reference(self) -> str:
        """For a bank transfer: a creditor reference of ISO 11649, whose digits catch a typo."""
        return f"RF{98 - int(f'{self.pk}271500') % 97:02}{self.pk}"

    @property
    def is_sealed_in(self) -> bool:
        """An entry that only the draw, or a call-off, can end."""
        return self.state == self.State.ENTERED and self.pool.sealed and not self.pool.called_off_at

    @property
    def code_is_seen(self) -> bool:
        """Whether anybody may know its code as this holder's, so that it cannot return to stock."""
        return bool(self.code and (self.collected_at or self.code.seen_at))

    @property
    def standing(self) -> str:
        """Changes whenever its holder must be told something new, and never comes back."""
        if self.state == self.State.HELD and self.awaits:
            return f"{self.state}:{self.awaits}"
        has_code = self.state == self.State.GRANTED and self.code_id
        return f"{self.state}:{self.code_id}" if has_code else str(self.state)

    @property
    def sized_standing(self) -> str:
        """For a message that also says how many seats it has."""
        return f"{self.standing}*{self.party}"
