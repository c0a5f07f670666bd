"""What the background work has learnt from Telegram, and when it is to ask again."""

from django.db import models
from django.utils import timezone


class BotProfile(models.Model):
    bot_id = models.BigIntegerField(primary_key=True)
    username = models.CharField(max_length=64, blank=True)
    # The result of getWebhookInfo.
    webhook = models.JSONField(default=dict)
    checked_at = models.DateTimeField(null=True, blank=True)
    # Why the last check failed, if it did.
    error = models.TextField(blank=True)
    # The commands that Telegram was given, by `language_code`. Null where a call may have failed.
    menus = models.JSONField(default=dict)
    # The menus that Dibs shares with another bot. See `bot.beside.menus`.
    shared_menus = models.JSONField(default=dict)
    # The lists that another program had before Dibs replaced them, by `language_code`.
    earlier_menus = models.JSONField(default=dict, db_default={})
    # Whether those have been given back. Dibs then sets no menu until it is next started.
    menus_given_back = models.BooleanField(default=False, db_default=False)
    # How far the list of Star transactions has been reconciled.
    transactions_read = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"@{self.username}"


class Chore(models.Model):
    """A periodic job. Whoever moves `due_at` on runs it."""

    name = models.CharField(max_length=40, primary_key=True)
    due_at = models.DateTimeField()
    ran_at = models.DateTimeField(null=True, blank=True)
    # Why the last run failed, if it did.
    error = models.TextField(blank=True)

    class Meta:
        verbose_name = "background job"

    def __str__(self) -> str:
        return self.name

    @classmethod
    def show_failure(cls, name: str, error: str) -> None:
        """For work that runs all the time, and so has no row while it succeeds."""
        now = timezone.now()
        state = {"error": error, "due_at": now, "ran_at": now}
        cls.objects.update_or_create(pk=name, defaults=state)


class SupportTexts(models.Model):
    """The operator's answers to /privacy, and to /terms and /paysupport, which sellers need."""

    terms = models.TextField(max_length=4000, blank=True, help_text="The answer to /terms.")
    paysupport = models.TextField(
        "payment support", max_length=4000, blank=True, help_text="The answer to /paysupport."
    )
    privacy = models.TextField(
        max_length=4000,
        blank=True,
        default="",
        db_default="",
        help_text="The answer to /privacy. Without it, the bot says briefly what it stores.",
    )
    # Such as {"de": {"terms": "...", "paysupport": "..."}}. Any key may be left out.
    translations = models.JSONField(default=dict, blank=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "terms and support"

    def __str__(self) -> str:
        return "Terms and support"

    def in_language(self, topic: str, language: str) -> str:
        return str(self.translations.get(language, {}).get(topic) or getattr(self, topic))

    @classmethod
    def current(cls) -> "SupportTexts":
        return cls.objects.filter(pk=1).first() or cls(pk=1)
