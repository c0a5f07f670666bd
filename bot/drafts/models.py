import secrets
from datetime import datetime
from typing import Any

from django.db import models
from django.utils import timezone

from pools.kit import bots
from pools.models import Holder
from pools.posts.models import Photo


def new_token() -> str:
    return secrets.token_hex(6)


class Draft(models.Model):
    """A pool that an operator is making in the chat. It is written under their holder's lock."""

    holder = models.OneToOneField(Holder, models.CASCADE, primary_key=True, related_name="+")
    # Each bot numbers a chat's messages for itself, and has its own chats and files.
    bot_id = models.BigIntegerField(default=bots.bot_id)
    # The step that it stands at. It is empty once the draft is published or discarded.
    step = models.CharField(max_length=20, blank=True)
    # The steps that have their answers.
    done = models.JSONField(default=list)
    # By the names in `pools.fields`, with times in ISO 8601.
    settings = models.JSONField(default=dict)
    # What the steps have been told that is no setting, such as the kind and the chats.
    notes = models.JSONField(default=dict)
    photo = models.ForeignKey(Photo, models.PROTECT, null=True, related_name="drafts")
    codes = models.JSONField(default=list)
    # Buttons carry the token, which is new after every change, so a button acts only on the draft
    # that its message showed. The step's token is in the key of each message that asks for it.
    token = models.CharField(max_length=12, default=new_token)
    step_token = models.CharField(max_length=12, default=new_token)
    # The ids of the operator's latest messages, so that a repeat counts once.
    heard = models.JSONField(default=list)
    # What a worker is to do, in order, because it needs a call to Telegram. See `errands.py`.
    errands = models.JSONField(default=list)
    due_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Draft {self.pk}"

    @property
    def kind(self) -> str:
        return str(self.notes.get("kind", ""))

    def time(self, name: str) -> datetime | None:
        return datetime.fromisoformat(self.settings[name]) if name in self.settings else None

    def chats(self, step: str) -> list[dict[str, Any]]:
        """Each with its `id`, its `name` and, for a forum, its `topic`."""
        return list(self.notes.get(step, []))

    def add_errand(self, name: str, **details: Any) -> None:
        self.errands.append({"name": name, "id": new_token(), **details})
        self.due_at = self.due_at or timezone.now()

    def drop_errands(self, *, keeping: str = "") -> None:
        self.errands = [each for each in self.errands if each["name"] == keeping]
        self.due_at = self.due_at if self.errands else None

    def clear(self) -> None:
        self.step, self.done, self.settings, self.notes = "", [], {}, {}
        self.photo, self.codes, self.step_token = None, [], new_token()
        self.drop_errands()

    def save_change(self) -> None:
        self.token, self.changed_at = new_token(), timezone.now()
        self.save()
