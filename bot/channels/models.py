from django.db import models

from pools.kit import bots


class KnownChat(models.Model):
    """A channel or group that an operator has added the bot to, or has named."""

    bot_id = models.BigIntegerField(default=bots.bot_id)
    chat_id = models.BigIntegerField()
    title = models.CharField(max_length=330)
    username = models.CharField(max_length=64, blank=True)
    has_bot = models.BooleanField(default=True)
    # Telegram's date of the update that last set `has_bot`.
    changed_date = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="chat_known_once", fields=["chat_id", "bot_id"])
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return f"{self.title} (@{self.username})" if self.username else self.title

    @property
    def reference(self) -> str:
        """Its id, because a username may have passed to another chat since."""
        return str(self.chat_id)
