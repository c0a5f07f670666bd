from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.kit import bots
from pools.models.claims import Claim, Holder
from pools.models.pools import Pool


class Payment(models.Model):
    """One charge, kept for ever: its unique id is what makes it count once."""

    class State(models.TextChoices):
        KEPT = "kept"
        REFUND_OWED = "refund_owed"
        REFUNDED = "refunded"
        FOREIGN = "foreign", "Not invoiced by Dibs"

    charge_id = models.TextField(unique=True)
    # The bot that took the charge, which alone can refund it.
    bot_id = models.BigIntegerField(default=bots.bot_id, editable=False)
    holder = models.ForeignKey(Holder, models.PROTECT, related_name="payments")
    pool = models.ForeignKey(Pool, models.PROTECT, null=True, blank=True, related_name="payments")
    # The hold that the invoice named. Not a foreign key: a restored backup may not know it.
    hold_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    # The claim that this charge paid for, if it got one.
    claim = models.OneToOneField(
        Claim, models.PROTECT, null=True, blank=True, related_name="payment"
    )
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=16, default="XTR")
    state = models.CharField(max_length=12, choices=State, db_index=True)
    paid_at = models.DateTimeField(default=timezone.now)
    refunded_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="kept_payment_has_a_claim", condition=~Q(state="kept", claim=None)
            ),
        ]

    def __str__(self) -> str:
        return f"Payment {self.pk}"
