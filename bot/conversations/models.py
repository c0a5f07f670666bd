from django.conf import settings
from django.db import models
from django.utils import timezone

from bot.models import Message
from pools.models import Holder


class Remark(models.Model):
    """One message of a conversation with a person. It is written under the person's lock."""

    holder = models.ForeignKey(Holder, models.CASCADE, related_name="+", verbose_name="person")
    text = models.TextField(blank=True)
    # Telegram's id of its photo. The picture itself stays with Telegram.
    photo = models.TextField(blank=True)
    # Who wrote it, as the ledger would name them. It is empty if the person did.
    actor = models.CharField(max_length=200, blank=True)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # What takes an operator's words to the person.
    message = models.ForeignKey(Message, models.SET_NULL, null=True, blank=True, related_name="+")
    # Which message of which chat it was written as, so that a repeat counts once.
    source = models.CharField(max_length=64, null=True, blank=True, unique=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = "conversation"
        default_permissions = ("view",)
        permissions = [("add_remark", "Can write to people")]

    def __str__(self) -> str:
        # This reaches logs and the admin's history, which erasure leaves alone, so it has no text.
        return f"Remark {self.pk}"

    @classmethod
    def of(cls, holder: Holder) -> "models.QuerySet[Remark]":
        return cls.objects.filter(holder=holder).order_by("pk")
