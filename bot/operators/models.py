from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from pools.models import Holder


class OperatorLink(models.Model):
    """A login's Telegram account, or the invitation to link one. See `bot.operators.linking`."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # Empty until the invitation is taken up.
    holder = models.OneToOneField(Holder, models.CASCADE, null=True, related_name="+")
    linked_at = models.DateTimeField(null=True)
    # The SHA-256 of the invitation's code, until that is used.
    code_digest = models.CharField(max_length=64, blank=True)
    invited_at = models.DateTimeField()
    # A digest of the login's password hash. Like a session, the link ends with that password.
    password_digest = models.CharField(max_length=64)
    # Whoever linked an account before /login existed did not agree to it, and so has to allow it.
    may_log_in = models.BooleanField(default=False, db_default=False)
    # The link that /login last gave is signed over this, until it is used.
    login_nonce = models.CharField(max_length=32, blank=True, default="", db_default="")
    login_asked_at = models.DateTimeField(null=True)
    # The commands that the chat's menu was last given, with spaces between them.
    menu = models.TextField(blank=True, default="", db_default="")

    class Meta:
        verbose_name = verbose_name_plural = "telegram account"

    def __str__(self) -> str:
        return f"Telegram account of {self.user}"


class Owner(models.Model):
    """The one row that says which values of DIBS_OWNER are used. See `bot.operators.owner`."""

    # Their SHA-256 digests, in the order of their use.
    used = models.JSONField(default=list)
    # The login that was made for the owner.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "Owner"


class Preferences(models.Model):
    """What an operator has chosen for their chat with the bot. It outlasts their link."""

    class Topic(models.TextChoices):
        APPLICATION = "application", "An application"
        BOOKING = "booking", "A booking"
        SOLD_OUT = "soldout", "Sold out"
        RESULT = "result", "The result of a draw"
        MESSAGE = "message", "What people write to the bot"

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+"
    )
    time_zone = models.CharField(max_length=64, blank=True)
    topics = models.JSONField(default=list)
    chosen_at = models.DateTimeField(default=timezone.now)
    # The position in the feed up to which events have been counted, once that has begun.
    cursor = models.BigIntegerField(null=True)
    # The ledger's highest id at the last count. It is empty if they want no events counted.
    last_event = models.BigIntegerField(null=True)
    # By the id of each pool and by topic, the counts that they have yet to be told.
    untold = models.JSONField(default=dict)
    untold_since = models.DateTimeField(null=True)
    grew_at = models.DateTimeField(null=True)
    told_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Preferences of {self.user}"

    @classmethod
    def of(cls, user: User) -> "Preferences":
        return cls.objects.filter(user=user).first() or cls(user=user)
