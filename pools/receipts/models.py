from django.db import models
from django.db.models import Q
from django.utils import timezone

from pools.models import Claim, Holder, Pool

MAX_REFERENCE = 200


class Receipt(models.Model):
    """Somebody's word that a claim is paid for or confirmed. Dibs never has this money itself."""

    class State(models.TextChoices):
        KEPT = "kept"
        OWED = "owed", "To be repaid"
        REPAID = "repaid"

    # That of the transfer or the order. It is unique, which is what makes a payment count once.
    reference = models.CharField(max_length=MAX_REFERENCE, unique=True)
    holder = models.ForeignKey(Holder, models.PROTECT, related_name="receipts")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="receipts")
    # The claim that it was given for, and the one that got the slot by it, if any. They differ if
    # the hold had lapsed, or after a switch.
    hold = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    claim = models.ForeignKey(Claim, models.PROTECT, null=True, related_name="receipts")
    # Empty for a reservation in a pool that has no price.
    price = models.CharField(max_length=40, blank=True)
    state = models.CharField(max_length=8, choices=State, db_index=True)
    received_at = models.DateTimeField(default=timezone.now)
    repaid_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="paid_once", fields=["claim"], condition=Q(state="kept")),
        ]

    def __str__(self) -> str:
        return f"Receipt {self.pk}"
