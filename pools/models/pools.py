import secrets
from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Max, Q
from django.utils import timezone

from pools import chats, languages, money, validators
from pools.errors import Refusal, Refused
from pools.kinds import Drop, kind_of, past_closing
from pools.kit.rows import CrowdModel
from pools.models import required
from pools.models.actions import LongAction
from pools.models.questions import Question, read_questions, tidied_questions

MAX_CAPACITY = 1_000_000_000  # Sums of capacities stay within a 32-bit column.
MAX_PARTY = 100
MAX_INVITES = 100
MAX_STARS = 100_000  # Telegram's limit on one invoice.
MAX_SECONDS = 30 * 24 * 3600  # An offer or hold longer than a month is a slip of the finger.
# The usual ten minutes to pay would be too few for a bank.
TIME_TO_TRANSFER = 3 * 24 * 3600
# Pools that have nothing to give, and so are not listed.
AWAITS_STOCK = Q(Q(uses_codes=True) | Q(is_draw=True), capacity=0, tickets_issued=0)


def default_time_zone() -> str:
    return str(settings.TIME_ZONE)


def new_pass_secret() -> str:
    return secrets.token_hex(32)


class PoolQuerySet(models.QuerySet["Pool"]):
    def unclosed(self, now: datetime | None = None) -> "PoolQuerySet":
        """Neither closed nor called off: open, paused or yet to open."""
        return self.filter(~past_closing(now or timezone.now()), called_off_at=None, sealed=False)

    def coming(self, now: datetime) -> "PoolQuerySet":
        """Events that are on and have not begun, or that still take latecomers."""
        events = self.filter(starts_at__isnull=False, called_off_at=None)
        return events.filter(Q(starts_at__gt=now) | ~past_closing(now))


class Pool(CrowdModel):
    """A capped set of slots. Change it through `pools.lifecycle`: `save()` can undo claims."""

    slug = models.CharField(
        max_length=48,
        unique=True,
        validators=[validators.validate_slug],
        help_text="The short name in links and commands: a-z, 0-9, _ and -.",
    )
    title = models.CharField(max_length=100)
    description = models.TextField(
        max_length=1000, blank=True, help_text="Shown in channel posts and invoices."
    )
    capacity = models.PositiveIntegerField(default=0, validators=[MaxValueValidator(MAX_CAPACITY)])
    remaining = models.PositiveIntegerField(default=0, editable=False)
    uses_codes = models.BooleanField(
        "hands out codes",
        default=False,
        help_text="Each winner gets a code of their own, and capacity follows the stock.",
    )
    time_zone = models.CharField(
        max_length=64, default=default_time_zone, validators=[validators.validate_time_zone]
    )
    opens_at = models.DateTimeField(null=True, blank=True, help_text="Empty opens it at once.")
    closes_at = models.DateTimeField(null=True, blank=True, help_text="Empty keeps it open.")
    paused = models.BooleanField(default=False)
    listed = models.BooleanField(
        default=True, help_text="Shown by /pools. Otherwise people need its link."
    )
    personal_only = models.BooleanField(
        "personal links only",
        default=False,
        db_default=False,
        help_text="Only someone who has a personal link can claim. /pools leaves the pool out.",
    )
    public_page = models.BooleanField(
        "public page although unlisted",
        default=False,
        db_default=False,
        help_text="A listed pool that anybody can claim always has a page on the web.",
    )
    needs_approval = models.BooleanField(
        "I choose who gets in",
        default=False,
        db_default=False,
        help_text="A claim is then an application, which you approve or decline.",
    )
    max_party = models.PositiveSmallIntegerField(
        "largest party",
        default=1,
        db_default=1,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_PARTY)],
        help_text="How many seats one person can claim, their own included.",
    )
    waitlist = models.BooleanField(
        default=False, help_text="When the pool is full, people queue for a freed slot."
    )
    offer_seconds = models.PositiveIntegerField(
        default=0,
        validators=[MaxValueValidator(MAX_SECONDS)],
        help_text="How long the next in line has to accept. 0 gives them the slot directly.",
    )
    required_chat = models.CharField(
        max_length=200,
        blank=True,
        validators=[chats.validate_reference],
        help_text="Only members of this chat can claim: its @username, t.me link or id. The bot "
        "must be an admin there. Dibs puts the id in place of a name, which can change hands.",
    )
    join_url = models.URLField(
        "link to join", blank=True, help_text="Shown to non-members. Needed for a private chat."
    )
    # Such as [{"chat": "@news", "join_url": ""}]. Read `requirements` for the whole list.
    more_chats = models.JSONField(default=list, blank=True)
    price_stars = models.PositiveIntegerField(
        "price in Stars",
        default=0,
        validators=[MaxValueValidator(MAX_STARS)],
        help_text="0 is free.",
    )
    price = models.CharField(
        "price, paid outside Telegram",
        max_length=money.MAX_LENGTH,
        blank=True,
        default="",
        db_default="",
        help_text="Such as 25.00 EUR, for each seat. You collect it and mark it as paid. "
        "Telegram's terms allow only Stars for digital goods.",
    )
    pay_note = models.TextField(
        "how to pay",
        max_length=500,
        blank=True,
        default="",
        db_default="",
        help_text="Such as your bank account. Dibs adds the amount and a reference for each buyer.",
    )
    pay_url = models.CharField(
        "link to pay",
        max_length=500,
        blank=True,
        default="",
        db_default="",
        help_text="It can have {reference} and {amount}, which are filled in for each buyer.",
    )
    pay_at_door = models.BooleanField(
        "pay at the door",
        default=False,
        db_default=False,
        help_text="The slot is theirs at once, and the door shows what is due.",
    )
    hold_seconds = models.PositiveIntegerField(
        default=600,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_SECONDS)],
        help_text="How long a buyer has to pay, or to answer a required question.",
    )
    buyer_may_cancel = models.BooleanField(
        default=False, help_text="A buyer can give the slot up and get the Stars back."
    )
    win_message = models.TextField(
        "winning message",
        max_length=2000,
        blank=True,
        validators=[validators.validate_placeholders],
        help_text="Plain text that replaces the usual one. It can use {name}, {title} and {code}.",
    )
    is_draw = models.BooleanField(
        "giveaway",
        default=False,
        db_default=False,
        help_text="People enter until it closes. Then a draw that anyone can verify picks as "
        "many winners as it has slots or codes.",
    )
    exclude_winners_days = models.PositiveIntegerField(
        "leave out winners of the last days",
        default=0,
        db_default=0,
        validators=[MaxValueValidator(3650)],
        help_text="The draw passes over whoever won another giveaway within this many days.",
    )
    collect_seconds = models.PositiveIntegerField(
        "time to collect",
        default=0,
        db_default=0,
        validators=[MaxValueValidator(MAX_SECONDS)],
        help_text="How long a winner has to accept, before the prize goes to the next reserve. "
        "0 gives it to them directly.",
    )
    show_winners = models.BooleanField(
        "show winners' names",
        default=False,
        db_default=False,
        help_text="The post says so, so it cannot be switched on once anybody has entered.",
    )
    # Best first, such as [{"name": "A console", "count": 1}]. A prize's rank counts from 1.
    prizes = models.JSONField("named prizes", default=list, blank=True)
    invites = models.PositiveSmallIntegerField(
        "extra chances for inviting friends",
        default=0,
        db_default=0,
        validators=[MaxValueValidator(MAX_INVITES)],
        help_text="Each friend who enters by an entrant's link adds a chance, up to this many.",
    )
    # Such as ["username", "challenge"].
    entry_rules = models.JSONField(default=list, blank=True)
    # How many tickets are in the draw, and the number of the last one.
    entries = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    tickets_issued = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    # The close as it was planned, if an operator has drawn it sooner. A copy goes by this one.
    planned_close = models.DateTimeField(null=True, blank=True, editable=False)
    # Final. Nobody enters or withdraws any more, and the pool has its `draw`.
    sealed = models.BooleanField(default=False, db_default=False, editable=False)
    starts_at = models.DateTimeField(
        null=True, blank=True, help_text="Makes it an event. Sign-up ends then, unless it closes."
    )
    ends_at = models.DateTimeField(null=True, blank=True)
    # Its start and its end are then midnights: that before its first day, and that after its last.
    all_day = models.BooleanField("whole days", default=False, db_default=False)
    daily_entry = models.BooleanField(
        "let each pass in once a day",
        default=False,
        db_default=False,
        help_text="For an event of several days. Otherwise a pass lets its holder in once.",
    )
    place = models.CharField(max_length=200, blank=True, default="", db_default="")
    remind_seconds = models.JSONField(
        "reminders",
        default=list,
        blank=True,
        validators=[validators.validate_reminders],
        help_text="How long before the start each reminder goes.",
    )
    cancel_until = models.DateTimeField(
        null=True, blank=True, help_text="From then on a holder cannot cancel or get a refund."
    )
    # How often an event's time or place has been changed, and when last.
    revision = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    revised_at = models.DateTimeField(null=True, blank=True, editable=False)
    series = models.ForeignKey(
        "Series", models.PROTECT, null=True, editable=False, related_name="dates", db_index=False
    )
    # Which of the series' dates it is. It stays the same when the date is moved.
    occurrence = models.CharField(max_length=26, default="", db_default="", editable=False)
    # A series has the slug of its first date, so that date needs this second name for its own link.
    date_slug = models.CharField(max_length=48, default="", db_default="", editable=False)
    # For each change of the start, when it was made and the start until then, in ISO 8601.
    moves = models.JSONField(default=list, blank=True, editable=False)

    lineup = models.ForeignKey(
        "Lineup", models.PROTECT, null=True, editable=False, related_name="options", db_index=False
    )
    # As `Lineup.family`, for an option and for a pool that a lineup needs.
    family = models.BigIntegerField(null=True, editable=False)

    language = models.CharField(
        "language of posts",
        max_length=12,
        blank=True,
        choices=languages.language_choices,
        help_text="Empty is the bot's own. Each person is answered in theirs.",
    )
    # Such as {"de": {"title": "...", "description": "..."}}. Either key may be left out.
    translations = models.JSONField(
        default=dict, blank=True, validators=[languages.validate_translations]
    )
    # Such as [{"text": "Your size?", "choices": ["S", "M"]}]. Read `asks` for them as objects.
    questions = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # Final. The times stay as they were planned.
    called_off_at = models.DateTimeField(null=True, blank=True, editable=False)
    # After a restore, until an operator resumes the pool or withdraws its unused codes.
    stock_in_doubt = models.BooleanField(default=False, db_default=False, editable=False)
    # Signs its passes, which so outlast a change of SECRET_KEY.
    pass_secret = models.CharField(max_length=64, default=new_pass_secret, editable=False)

    objects = PoolQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="pool_lineup", fields=["lineup"], condition=Q(lineup__isnull=False)),
            models.Index(
                name="pool_start", fields=["starts_at"], condition=Q(starts_at__isnull=False)
            ),
            models.Index(name="pool_opening", fields=["opens_at"]),
            models.Index(name="pool_close", fields=["closes_at"]),
            models.Index(name="pool_end", fields=["ends_at"]),
            models.Index(
                name="pool_unsealed",
                fields=["closes_at"],
                condition=Q(is_draw=True, sealed=False, called_off_at=None),
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                name="date_once_a_series",
                fields=["series", "occurrence"],
                condition=Q(series__isnull=False),
            ),
            models.UniqueConstraint(
                name="date_slug_once", fields=["date_slug"], condition=~Q(date_slug="")
            ),
            models.CheckConstraint(
                name="pool_remaining_within_capacity", condition=Q(remaining__lte=F("capacity"))
            ),
        ]

    def __str__(self) -> str:
        return self.title if self.title == self.slug else f"{self.title} ({self.slug})"

    def clean(self) -> None:
        # Django runs no validator on an empty value, of whatever type.
        self.translations = self.translations or {}
        if self.opens_at and self.closes_at and self.closes_at <= self.opens_at:
            raise ValidationError({"closes_at": "The pool must close after it opens."})
        if "{code}" in self.win_message and not self.uses_codes:
            raise ValidationError({"win_message": "This pool has no codes to put in {code}."})
        # A name, title or code is up to 256 characters, and a message at most 4096.
        if len(validators.PLACEHOLDER.findall(self.win_message)) > 6:
            raise ValidationError({"win_message": "Use at most six placeholders."})
        self._clean_chats()
        self._clean_parties()
        self._clean_price()
        self._clean_questions()
        self.remind_seconds = self.remind_seconds or []
        if flaws := self.kind.flaws():
            raise ValidationError(flaws)

    def _clean_parties(self) -> None:
        if self.max_party > 1 and self.uses_codes:
            why = "A pool with codes gives one to a person, with no parties."
            raise ValidationError({"max_party": why})
        if self.price_stars * MAX_PARTY <= MAX_STARS or self.price_stars > MAX_STARS:
            return
        if (total := self.price_stars * (largest := self.largest_party())) > MAX_STARS:
            why = f"A party of {largest} would pay {total:,} Stars. Telegram allows {MAX_STARS:,}."
            raise ValidationError({"price_stars": why})

    def _clean_price(self) -> None:
        try:
            self.price = money.tidied(self.price)
        except ValidationError as error:
            raise ValidationError({"price": error}) from None
        link = self.pay_link("RF1", "1.00 EUR")
        flaws = {
            "A pool has a price in Stars or another price, and not both.": self.price_stars,
            "Telegram's terms allow only Stars for digital goods such as codes.": self.uses_codes,
            "Say how to pay: give a note or a link, or have people pay at the door.": not (
                self.pay_note.strip() or self.pay_url or self.pay_at_door
            ),
        }
        if self.price and (why := next((why for why, holds in flaws.items() if holds), "")):
            raise ValidationError({"price": why})
        if self.pay_at_door and not self.price:
            raise ValidationError({"pay_at_door": "This needs a price, such as 25.00 EUR."})
        if "{" in link or "}" in link:
            raise ValidationError({"pay_url": "Braces are only for {reference} and {amount}."})
        if link and (flaw := validators.link_flaw(link)):
            raise ValidationError({"pay_url": flaw})

    def pay_link(self, reference: str, price: str) -> str:
        amount = price.partition(" ")[0]
        return self.pay_url.replace("{reference}", reference).replace("{amount}", amount)

    @property
    def asks_first(self) -> bool:
        """Whether some question must be answered before a slot is theirs."""
        return any(question.get("required") for question in self.questions)

    @property
    def has_clocks(self) -> bool:
        """Whether its own terms make holds or offers. The API can make a hold in any pool."""
        timed = self.offer_seconds or self.collect_seconds or self.price_stars or self.price
        return bool(timed or self.lineup_id or self.asks_first)

    def largest_party(self) -> int:
        """The limit, or a larger party that joined the line before the limit was lowered."""
        if not self.pk:
            return self.max_party
        in_line = self.claims.filter(state__in=["applied", "waiting", "offered"])
        return max(self.max_party, int(in_line.aggregate(n=Max("party", default=1))["n"]))

    def _clean_chats(self) -> None:
        try:
            more = required.read_list(self.more_chats or [])
            first = required.Requirement(self.required_chat, self.join_url)
            named = required.distinct([first, *more])
            required.refuse_too_many(named)
        except ValidationError as error:
            raise ValidationError({"more_chats": error}) from None
        for chat, link in (first, *more):
            # A link that is already stored must not stand in the way of a pause or another change.
            if link and (flaw := validators.link_flaw(link)) and link not in self._stored_links():
                blame = {"more_chats": f"“{chat}”: {flaw}"}
                raise ValidationError({"join_url": flaw} if link == self.join_url else blame)
        self.more_chats = []
        if named:
            self.require(named)

    def _clean_questions(self) -> None:
        try:
            self.questions = tidied_questions(self.questions or [])
        except ValidationError as error:
            raise ValidationError({"questions": error}) from None

    def _stored_links(self) -> set[str]:
        stored = Pool.objects.filter(pk=self.pk).first() or Pool()
        return {stored.join_url, *(each.join_url for each in stored.requirements)}

    @property
    def requirements(self) -> list[required.Requirement]:
        """Each required chat with its link to join."""
        first = [required.Requirement(self.required_chat, self.join_url)]
        more = [required.Requirement(**each) for each in self.more_chats]
        return first + more if self.required_chat else more

    @property
    def required_chats(self) -> list[str]:
        return [each.chat for each in self.requirements]

    def require(self, requirements: list[required.Requirement]) -> None:
        for name, value in required.as_fields(requirements).items():
            setattr(self, name, value)

    @property
    def asks(self) -> list[Question]:
        return read_questions(self.questions)

    @property
    def taken(self) -> int:
        return self.capacity - self.remaining

    @property
    def room(self) -> int:
        """The slots that can be had now: its own free ones, as far as a shared capacity allows."""
        shared = self.lineup.remaining if self.lineup else None
        return self.remaining if shared is None else min(self.remaining, shared)

    @property
    def is_event(self) -> bool:
        return self.starts_at is not None

    @property
    def kind(self) -> Drop:
        return kind_of(self)

    @property
    def closing(self) -> datetime | None:
        return self.kind.closing

    def is_over(self, now: datetime) -> bool:
        return bool((end := self.kind.end) and end <= now)

    def start_as_of(self, moment: datetime) -> datetime | None:
        later = (start for at, start in self.moves if datetime.fromisoformat(at) >= moment)
        return next(map(datetime.fromisoformat, later), self.starts_at)

    @property
    def link_name(self) -> str:
        """What names this very pool in a link, and never its series."""
        return self.date_slug or self.slug

    @property
    def has_public_page(self) -> bool:
        return self.public_page or (self.listed and not self.personal_only)

    def line_has_ended(self, now: datetime) -> bool:
        return bool((end := self.kind.waitlist_end) and end <= now)

    def serves_waitlist(self, now: datetime) -> bool:
        return not (self.paused or self.called_off_at or self.line_has_ended(now))

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def post_language(self) -> str:
        return languages.spoken_language(self.language) or str(settings.DIBS_LANGUAGE)

    def in_language(self, field: str, language: str) -> str:
        """The title or the description."""
        return str(self.translations.get(language, {}).get(field) or getattr(self, field))

    @property
    def awaits_stock(self) -> bool:
        """As a copy does, until its codes are imported. One whose codes are used up is sold out."""
        if self.capacity or self.tickets_issued:
            return False
        return self.is_draw or (self.uses_codes and not (self.pk and self.codes.exists()))

    def is_unclosed(self, now: datetime) -> bool:
        return self.shut_because(now) not in (Refusal.CLOSED, Refusal.CALLED_OFF)

    def refuse_if_called_off(self) -> None:
        if self.called_off_at:
            raise Refused(
                f"{self.slug} has been called off, which is final. Copy it to run it again."
            )

    def refuse_if_in_doubt(self) -> None:
        if self.stock_in_doubt:
            raise Refused(
                f"The unused codes of {self.slug} may have been given out since the backup. "
                "Withdraw them and import new ones, or check them and resume the pool."
            )

    def shut_because(self, now: datetime) -> Refusal | None:
        if self.called_off_at:
            return Refusal.CALLED_OFF
        if self.sealed or ((closing := self.closing) and now >= closing):
            return Refusal.CLOSED
        if self.opens_at and now < self.opens_at:
            return Refusal.NOT_OPEN
        if self.paused:
            return Refusal.PAUSED
        return Refusal.NO_STOCK if self.awaits_stock else None


class CodeManager(models.Manager["Code"]):
    def get_queryset(self) -> models.QuerySet["Code"]:
        """The codes of an import come into being together, at its end."""
        under_way = LongAction.objects.running().values("pk")
        return super().get_queryset().exclude(import_id__in=under_way)


class Code(models.Model):
    class State(models.TextChoices):
        STOCK = "stock"
        ASSIGNED = "assigned"
        RETIRED = "retired"  # Seen, then released or replaced. Only a restock brings it back.

    pool = models.ForeignKey(Pool, models.PROTECT, related_name="codes", db_index=False)
    value = models.CharField(max_length=256)
    state = models.CharField(max_length=10, choices=State, default=State.STOCK)
    # When someone other than its holder may first have seen it as theirs.
    seen_at = models.DateTimeField(null=True, blank=True)
    # The rank of the named prize that it belongs to, or 0 in a pool that names none.
    prize = models.PositiveSmallIntegerField(default=0, db_default=0)
    # The long action that stored it.
    import_id = models.BigIntegerField(null=True, blank=True)

    objects = CodeManager()
    with_incoming = models.Manager["Code"]()

    class Meta:
        constraints = [models.UniqueConstraint(name="code_once_a_pool", fields=["value", "pool"])]
        indexes = [models.Index(name="code_stock", fields=["pool", "state", "id"])]
        permissions = [("reveal_code", "Can see the text of codes")]

    def __str__(self) -> str:
        # Never the value: this reaches logs and the admin's history.
        return f"Code {self.pk}"
