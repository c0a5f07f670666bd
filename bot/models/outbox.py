from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.kit import bots
from pools.kit.rows import CrowdModel
from pools.models import Claim, Payment


class Message(CrowdModel):
    """One call to Telegram that Dibs owes, or has made."""

    class State(models.TextChoices):
        QUEUED = "queued"
        SENDING = "sending"
        SENT = "sent"
        UNKNOWN = "unknown"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Kind(models.TextChoices):
        NEWS = "news", "News of a slot"
        INVOICE = "invoice"
        POINTER = "pointer", "Pointer to /mine"
        REFUND = "refund"
        POST = "post", "Channel post"
        EDIT = "edit", "Edit of a post"
        TIDY = "tidy", "Edit of an outdated message"
        MENU = "menu", "Command menu"
        REPLY = "reply"
        BROADCAST = "broadcast"
        REMINDER = "reminder"
        REVISION = "revision", "News of a new time or place"
        NOTICE = "notice", "Notice to an operator"
        LOGIN = "login", "Link into the admin"

    class Priority(models.IntegerChoices):
        # A post speaks to the whole crowd, and takes at most one departure in five seconds.
        POST = -1
        NEWS = 0
        REPLY = 1
        BROADCAST = 2
        # Less urgent than replies, and more than broadcasts.
        TIDY = 3

    PENDING = (State.QUEUED, State.SENDING)
    LINE_OF_EDITS = -1
    # Making these calls twice has the effect of making them once.
    REPEATABLE = (Kind.EDIT, Kind.TIDY, Kind.MENU, Kind.REFUND)

    # The bot that it was queued for. Under another token it waits.
    bot_id = models.BigIntegerField(default=bots.bot_id)
    chat_id = models.BigIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    priority = models.SmallIntegerField(choices=Priority)
    # Messages of one priority and line wait for each other. Usually a pool's id, or else 0.
    line = models.BigIntegerField(default=0, db_default=0)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    # The call's parameters, less `chat_id`. A broadcast's copy only names its `version`, if any.
    # A post or its edit can name a `photo` by its digest, and an edit the `photo_before` it.
    # With a `qr_code`, or the `photo_id` of a photo that the bot was sent, the text is a caption.
    params = models.JSONField(default=dict)
    # The parts that its latest call omits, with spaces between them. See `bot.outbox.plainer`.
    left_out = models.TextField(blank=True, default="", db_default="")
    # A message with a key is queued once, however often it is asked for.
    key = models.TextField(null=True, blank=True)  # noqa: DJ001
    claim = models.ForeignKey(
        Claim, models.PROTECT, null=True, blank=True, related_name="messages", db_index=False
    )
    # The `Claim.standing` that it speaks of. It is true only while the claim stands so.
    drawn_for = models.CharField(max_length=32, blank=True)
    # The message that a tidy edits, for when its id at Telegram is not known yet.
    target = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="tidies", db_index=False
    )
    payment = models.ForeignKey(
        Payment, models.PROTECT, null=True, blank=True, related_name="messages", db_index=False
    )
    broadcast = models.ForeignKey(
        "Broadcast", models.PROTECT, null=True, blank=True, related_name="messages", db_index=False
    )
    # The number of the latest attempt. Only that attempt may settle the message.
    attempt_number = models.PositiveIntegerField(default=0)
    telegram_message_id = models.BigIntegerField(null=True, blank=True)
    error = models.TextField(blank=True)
    # News that its holder cannot afford to miss, and that has not been followed up yet.
    needs_pointer = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    settled_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="message_key", fields=["key"], condition=Q(key__isnull=False)
            ),
        ]
        indexes = [
            models.Index(name="message_line", fields=["state", "priority", "line", "id"]),
            models.Index(name="message_chat", fields=["chat_id", "state"]),
            models.Index(name="message_claim", fields=["claim"], condition=Q(claim__isnull=False)),
            models.Index(
                name="message_target", fields=["target"], condition=Q(target__isnull=False)
            ),
            models.Index(
                name="message_payment", fields=["payment"], condition=Q(payment__isnull=False)
            ),
            models.Index(
                name="message_broadcast",
                fields=["broadcast", "state", "id"],
                condition=Q(broadcast__isnull=False),
            ),
            models.Index(
                name="message_settled", fields=["settled_at"], condition=Q(settled_at__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"Message {self.pk}"

    @property
    def is_menu(self) -> bool:
        return self.kind == self.Kind.MENU

    @property
    def is_paid(self) -> bool:
        """Whether it leaves at the higher rate for which Telegram charges."""
        return bool(self.broadcast and self.broadcast.paid)

    @property
    def sends_photo(self) -> str:
        """The digest of the photo that its call carries, if any."""
        is_new = self.kind in (self.Kind.POST, self.Kind.BROADCAST)
        return str(self.content.get("photo", "")) if is_new or "photo_before" in self.params else ""

    @property
    def method(self) -> str:
        if self.is_menu:
            return "setMyCommands" if "commands" in self.params else "deleteMyCommands"
        if "document" in self.params:
            return "sendDocument"
        if "photo_id" in self.params or (
            "qr_code" in self.params and "qr_code" not in self.left_out
        ):
            return "sendPhoto"
        if self.sends_photo:
            return "editMessageMedia" if self.kind == self.Kind.EDIT else "sendPhoto"
        if "photo" in self.params:
            return "editMessageCaption"
        methods: dict[str, str] = {
            self.Kind.INVOICE: "sendInvoice",
            self.Kind.EDIT: "editMessageText",
            self.Kind.TIDY: "editMessageReplyMarkup",
            self.Kind.REFUND: "refundStarPayment",
        }
        return methods.get(self.kind, "sendMessage")

    @property
    def content(self) -> dict[str, Any]:
        if self.broadcast:
            return self.broadcast.params_in(self.params.get("version", ""))
        content: dict[str, Any] = self.params
        return content

    @property
    def edited_id(self) -> int | None:
        """Telegram's id of the message that this one edits, if that is known."""
        given: int | None = self.params.get("message_id")
        return given or (self.target.telegram_message_id if self.target else None)


class Attempt(models.Model):
    """One call. The row is committed before the call is made, so a crash cannot hide one."""

    class Result(models.TextChoices):
        IN_FLIGHT = "in_flight"
        SENT = "sent"
        NOT_SENT = "not_sent"
        UNKNOWN = "unknown"

    message = models.ForeignKey(Message, models.CASCADE, related_name="attempts", db_index=False)
    number = models.PositiveIntegerField()
    chat_id = models.BigIntegerField()
    result = models.CharField(max_length=10, choices=Result, default=Result.IN_FLIGHT)
    started_at = models.DateTimeField()
    # Nothing else goes to this chat until then. In flight this is the lease; afterwards it is the
    # end of the gap that the chat needs between messages.
    busy_until = models.DateTimeField(db_index=True)
    seconds = models.FloatField(null=True, blank=True)
    status = models.PositiveSmallIntegerField(null=True, blank=True)
    error = models.TextField(blank=True)
    # The id by which its call named a photo. Only the sender that makes the call knows it.
    file_id = ""

    class Meta:
        constraints = [models.UniqueConstraint(name="attempt_number", fields=["message", "number"])]

    def __str__(self) -> str:
        return f"Attempt {self.number}"


class Decision(models.Model):
    """How a message was settled by something other than an answer to its own call."""

    class Action(models.TextChoices):
        MARKED_SENT = "marked_sent"
        GIVEN_UP = "given_up"
        RESENT = "resent"
        PROVED = "proved", "Proved by a press or a reply"

    message = models.ForeignKey(Message, models.CASCADE, related_name="decisions")
    action = models.CharField(max_length=12, choices=Action)
    actor = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.get_action_display()} ({self.actor})"


class Pace(models.Model):
    """The one row through which all senders share the rate limit and every kind of pause."""

    # The next free departure at the ordinary rate, and at that of paid broadcasts.
    next_at = models.DateTimeField(default=timezone.now)
    next_paid_at = models.DateTimeField(default=timezone.now)
    # How far each line has lately had more than its share: see `bot.outbox.shares`.
    setbacks = models.JSONField(default=dict)
    # How much of the rate has gone out since a call last had a certain outcome.
    unanswered = models.DurationField(default=timedelta)
    # All senders wait until then after a second chat's 429, a refused token or an outage.
    wait_until = models.DateTimeField(default=timezone.now)
    # Why sending is held up, until a call next gets through: one of `Verdict`'s values.
    trouble = models.CharField(max_length=20, blank=True)
    trouble_detail = models.TextField(blank=True)
    trouble_since = models.DateTimeField(null=True, blank=True)
    # Command menus have a flood limit of their own, with waits of many minutes.
    menus_wait_until = models.DateTimeField(null=True, blank=True)
    # The forms that Telegram has lately refused. See `bot.outbox.plainer`.
    lessons = models.JSONField(default=dict, db_default={}, blank=True)
    # The operator who paused all sending.
    paused_by = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return "Sending"

    @classmethod
    def current(cls) -> "Pace":
        return cls.objects.get_or_create(pk=1)[0]

    @classmethod
    def locked(cls) -> "Pace":
        return cls.objects.select_for_update(no_key=True).get_or_create(pk=1)[0]
