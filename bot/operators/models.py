from django.conf import settings
from django.db import models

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

    class Meta:
        verbose_name = verbose_name_plural = "telegram account"

    def __str__(self) -> str:
        return f"Telegram account of {self.user}"
