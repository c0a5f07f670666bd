from enum import StrEnum

from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.kit.rows import CrowdModel
from pools.models.claims import Claim, Holder
from pools.models.payments import Payment
from pools.models.pools import Code, Pool


class Reason(StrEnum):
    """Why a claim changed. These values are stored, and the bot's words follow from them.

    A lapse has the state that it ended for its reason, and a refund one of `WhyRefunded`. A change
    of settings lists their names, and the API may give a release a text of its own.
    """

    # How it came by a slot or an offer. A claim that won at once has no reason.
    WAITLIST = "waitlist"
    ACCEPTED = "accepted"
    PAID = "paid"
    APPROVED = "approved"
    ANSWERED = "answered"
    CONFIRMED = "confirmed"
    DRAW = "draw"
    RESERVE = "reserve"
    # Its party changed.
    GREW = "grew"
    SHRANK = "shrank"
    # Its holder gave up a slot or a hold, an offer, a place in line, or a ticket.
    CANCELLED = "cancelled"
    DECLINED = "declined"
    LEFT = "left"
    WITHDREW = "withdrew"
    # They took their application back.
    RETRACTED = "retracted"
    # An operator lets someone who was declined apply again.
    MAY_APPLY = "may_apply"
    # In a lineup: it was given up for another option, or is that other one.
    SWITCHED = "switched"
    # The slot that it needed has ended.
    NEEDED_SLOT_ENDED = "needed_slot_ended"
    # Someone else changed it.
    OPERATOR = "operator"
    BANNED = "banned"
    CALLED_OFF = "called_off"
    REFUNDED = "refunded"
    RESTORED = "restored"
    CODE_REPLACED = "code replaced"
    # Of a refund that is owed because its slot has ended.
    RELEASED = "released"


class Event(CrowdModel):
    """A line of the append-only ledger. It holds no names.

    A pool's events are written under its lock, so within a pool ids are in commit order and a
    reader who goes on from the last id it saw skips none.
    """

    class Kind(models.TextChoices):
        # A claim entered the state of this name.
        GRANTED = "granted"
        HELD = "held"
        OFFERED = "offered"
        WAITING = "waiting"
        RELEASED = "released"
        EXPIRED = "expired"
        ENTERED = "entered"
        # Only of an entry that is passed over. DRAWN stands for all the reserves.
        LOST = "lost"

        APPLIED = "applied"
        DECLINED = "declined"
        MOVED_UP = "moved_up"
        PARTY_CHANGED = "party_changed"
        CHECKED_IN = "checked_in"
        CHECK_IN_UNDONE = "check_in_undone"
        CODE_REPLACED = "code_replaced"
        ANSWERED = "answered"
        RESTOCKED = "restocked"
        CREATED = "created"
        CHANGED = "changed"
        RESIZED = "resized"
        CALLED_OFF = "called_off"
        PAID = "paid"
        REFUND_OWED = "refund_owed"
        REFUNDED = "refunded"
        # Of money that is paid outside Telegram, and of a reservation that is confirmed.
        RECEIVED = "received"
        OWED = "owed"
        REPAID = "repaid"
        BANNED = "banned"
        UNBANNED = "unbanned"
        ERASED = "erased"
        SEALED = "sealed"
        # Every prize has its winner, or the entries ran out. Again after a prize is passed on.
        DRAWN = "drawn"
        # A giveaway came back from a backup, and may have gone further before.
        RESTORED = "restored"

    pool = models.ForeignKey(Pool, models.PROTECT, null=True, related_name="events", db_index=False)
    holder = models.ForeignKey(Holder, models.PROTECT, null=True, related_name="events")
    claim = models.ForeignKey(Claim, models.PROTECT, null=True, related_name="events")
    payment = models.ForeignKey(
        Payment, models.PROTECT, null=True, related_name="events", db_index=False
    )
    # The code that a replacement retired, or that was restocked.
    code = models.ForeignKey(Code, models.PROTECT, null=True, related_name="events", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    reason = models.CharField(max_length=250, blank=True)
    # `holder`, `clock`, `telegram`, `command`, `admin:<login>` or `api:<key's name>`.
    actor = models.CharField(max_length=200)
    capacity_change = models.IntegerField(default=0)
    taken_change = models.IntegerField(default=0)
    # The size of its claim's party, as this event left it.
    party = models.PositiveSmallIntegerField(default=1, db_default=1)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "ledger event"
        indexes = [
            models.Index(name="event_cursor", fields=["pool", "id"]),
            models.Index(name="event_code", fields=["code"], condition=Q(code__isnull=False)),
            models.Index(
                name="event_payment", fields=["payment"], condition=Q(payment__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"Event {self.pk}: {self.kind}"

    @property
    def is_about_an_entry(self) -> bool:
        """About a ticket and not a prize. Nobody is sent a message for these."""
        if self.kind == self.Kind.RELEASED:
            is_entry = not self.taken_change and self.claim and self.claim.ticket
            return bool(is_entry) and self.reason != Reason.CALLED_OFF
        return self.kind in (self.Kind.ENTERED, self.Kind.LOST)
