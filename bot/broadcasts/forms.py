import hashlib
import secrets
from decimal import Decimal
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from bot.admin.chats import chat_offers, ids_meant_by, operator_offers
from bot.admin.editor import Editor
from bot.broadcasts import audiences, running
from bot.broadcasts.models import Broadcast
from bot.channels.known import known_chats
from pools.admin.forms import LinesField
from pools.admin.translating import TranslatedForm, with_translations
from pools.chats import plain_chat
from pools.kit.widgets import OneChat
from pools.languages import english_name
from pools.posts.forms import PhotoForm

MAIN_TEXT = "main"


def fresh_key() -> str:
    return f"{timezone.localdate()}-{secrets.token_hex(2)}"


def audience(broadcast: Broadcast) -> dict[str, Any]:
    """For `admin/bot/broadcast/audience.html`."""
    by_language = audiences.count_by_language(broadcast)
    count = sum(readers for _, readers in by_language)
    stars = count * Decimal(str(running.STARS_PER_PAID_MESSAGE))
    return {
        "broadcast": broadcast,
        "recipients": count,
        "readers": [(english_name(code), n, code in broadcast.versions) for code, n in by_language],
        "skipped": audiences.count_skipped(broadcast),
        "stars": stars,
        "no_check_ins": audiences.lacks_check_ins(broadcast),
    }


def _validate_text(text: str) -> None:
    running.parse_text(text)


@with_translations(
    text=LinesField(label="Version", widget=Editor(rows=3), validators=[_validate_text])
)
class DraftForm(PhotoForm, TranslatedForm):
    start_at = forms.DateTimeField(
        label="Send at",
        required=False,
        widget=forms.DateTimeInput(
            {"type": "datetime-local", "data-in": settings.TIME_ZONE}, "%Y-%m-%dT%H:%M"
        ),
        help_text=f"In {settings.TIME_ZONE}. Empty sends it as soon as you start it.",
    )

    class Meta:
        model = Broadcast
        fields = [
            *("text", "file", "no_photo", "photo_id", "button", "button_to"),
            *("pool", "lineup", "audience", "about_slot", "start_at", "paid", "key"),
        ]
        labels = {"key": "Name", "pool": "Only to people in", "lineup": "Or in the lineup"}
        field_classes = {"text": LinesField}
        widgets = {"text": Editor(rows=8)}
        help_texts = {
            "text": "Saving sends nothing.",
            "pool": "Empty sends it to all subscribers.",
            "key": "For your own records. A name is used once.",
        }
        error_messages = {"key": {"unique": "A broadcast with this name already exists."}}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if field := self.fields.get("audience"):
            usual = ("", "All subscribers, or the pool's holders")
            field.choices = [usual, *Broadcast.Audience.choices[1:]]  # type: ignore[attr-defined]
        if not (self.instance.photo_id or self.is_bound):
            self.fields["no_photo"].widget = forms.HiddenInput()

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        running.parse_text(text)
        return text

    def clean(self) -> dict[str, Any]:
        """A field that was not edited here keeps what the draft has now, whoever gave it that."""
        data = super().clean() or {}
        for name in data.keys() - self.edited - set(self.PHOTO_CONTROLS):
            data[name] = self.stored(self.instance, name)
        self.report_conflicts()
        try:
            running.check_time(data.get("start_at"))
        except ValidationError as error:
            self.add_error("start_at", error)
        if not self.errors:
            draft = Broadcast(text=data["text"], **self.settings)
            audiences.check(draft)
            running.contents_of(draft)
        return data

    @property
    def settings(self) -> dict[str, Any]:
        given = self.cleaned_data | {"translations": self.translations_of(self.instance)}
        given["photo_id"] = given["photo_id"] or None
        return {name: given[name] for name in running.SETTINGS}

    def shown(self, row: Broadcast, name: str) -> Any:
        if name == "start_at" and row.start_at:
            return timezone.make_naive(row.start_at).replace(second=0, microsecond=0)
        return (
            getattr(row, f"{name}_id") if name in ("pool", "lineup") else super().shown(row, name)
        )

    def quoted(self, name: str) -> str:
        if name == "audience":
            return str(self.instance.get_audience_display())
        if name == "start_at":
            return f"{self.shown(self.instance, name):%F %R}"
        return super().quoted(name)


class TestSendForm(forms.Form):
    to = forms.CharField(
        label="Send it to",
        help_text="A chat id, or the @username of someone who has started the bot. In a channel "
        "or group, everybody there sees the test.",
        widget=OneChat(lambda: operator_offers() + chat_offers(), {"autofocus": True}),
    )

    version = forms.ChoiceField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        languages = [(code, english_name(code)) for code in self.initial["row"].versions]
        choices = [("", "The one that they would get"), (MAIN_TEXT, "The main text"), *languages]
        self.fields["version"].choices = choices  # type: ignore[attr-defined]
        if not languages:
            self.fields["version"].widget = forms.HiddenInput()

    def clean_version(self) -> str | None:
        version: str = self.cleaned_data["version"]
        return "" if version == MAIN_TEXT else version or None

    def clean_to(self) -> int:
        named = plain_chat(self.cleaned_data["to"]).lower()
        chats = [chat.chat_id for chat in known_chats() if f"@{chat.username.lower()}" == named]
        match chats or ids_meant_by(named):
            case [chat_id]:
                return chat_id
            case []:
                raise forms.ValidationError(
                    "Dibs knows nobody by that username. Send /start to the bot first."
                )
        raise forms.ValidationError("Several people have had that username. Give the chat id.")


class StartForm(forms.Form):
    """Shows what is about to go out, and refuses if the draft has been edited since."""

    template_name = "admin/bot/broadcast/start.html"
    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        draft: Broadcast = initial["row"]
        content = [draft.text, *(getattr(draft, name) for name in running.SETTINGS)]
        self.draft = draft
        self.digest = hashlib.sha256(
            repr([getattr(each, "pk", each) for each in content]).encode()
        ).hexdigest()
        super().__init__(data)

    def clean_seen(self) -> str:
        if self.cleaned_data["seen"] != self.digest:
            raise forms.ValidationError("The draft has just been edited. Read it again.")
        if self.draft.state == Broadcast.State.DRAFT:
            running.parse_text(self.draft.text)
            running.check_time(self.draft.start_at)
        return self.digest

    def get_context(self) -> dict[str, Any]:
        return {**super().get_context(), **audience(self.draft)}
