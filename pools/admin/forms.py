"""The forms that make, change and copy a pool."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone
from django.utils.text import slugify

from pools.admin.display import time_of
from pools.admin.kinds import KindForm
from pools.admin.translating import TranslatedForm, with_translations
from pools.errors import Refused
from pools.events import series, times
from pools.events.forms import EventForm
from pools.fields import DROP, DURATIONS, GIVEAWAY, KINDS, SCHEDULE, TIMES
from pools.gates.forms import ChatsForm, chat_offers
from pools.kit import durations
from pools.kit.localtime import on_wall_clock, parse_time, zone_names
from pools.kit.widgets import DurationField, OneChat, ZoneField
from pools.languages import TRANSLATED
from pools.lifecycle import create_pool, planned_times
from pools.models import Lineup, Pool
from pools.questions.forms import QuestionsForm

# Any other year is a slip, and near the ends of the calendar a zone's offset overflows it.
YEARS = range(2000, 3000)
# An event of whole days has these as days.
WHOLE_DAYS = ("starts_at", "ends_at")
# Ten years, which keeps a copy's times inside the calendar.
MAX_DAYS_LATER = 3650
# A short name that is made from the title has this much of it, which keeps its link short.
SLUG_STEM = 24
# The hidden field with the closing time in the past that the operator has been asked about.
ASKED = "_past_closing"
CLOSES_AT_ONCE = (
    "This time has passed, so the pool would be closed at once. Save again if you mean that."
)
DRAWN_AT_ONCE = (
    "This time has passed, so the giveaway would be closed and drawn at once, for good. "
    "Save again if you mean that."
)
CALLED_OFF = (
    "The pool has been called off since you opened this page, so its times and its capacity are "
    "final. Save again to keep your other changes."
)


class WallClockField(forms.Field):
    """A time with no zone yet. Django's own field would read it in the admin's zone."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")

    def to_python(self, value: str | datetime | None) -> datetime | None:
        # A disabled field is given its initial value.
        if not value or isinstance(value, datetime):
            return value or None
        try:
            typed = parse_time(value.strip())
        except ValueError:
            raise ValidationError("Enter a date and a time, such as 2027-03-26 18:00.") from None
        if typed.year not in YEARS:
            raise ValidationError(f"Enter a year from {YEARS[0]} to {YEARS[-1]}.")
        return typed


class LinesField(forms.CharField):
    """A browser sends each line break as two characters, though it counts one."""

    def to_python(self, value: str | None) -> str | None:
        return super().to_python(value and value.replace("\r\n", "\n"))


def _duration_field(name: str) -> Callable[..., DurationField]:
    """The field has the column's limits, so that it can name them in words."""
    column: Any = Pool._meta.get_field(name)
    limits = {check.code: check.limit_value for check in column._validators}
    return lambda **options: DurationField(unit=DURATIONS[name], **options | limits)


@with_translations(
    title=forms.CharField(
        label="Title",
        max_length=TRANSLATED["title"],
        widget=forms.TextInput({"class": "vTextField"}),
    ),
    description=LinesField(
        label="Description",
        max_length=TRANSLATED["description"],
        widget=forms.Textarea({"rows": 2}),
    ),
)
class PoolForm(KindForm, EventForm, ChatsForm, QuestionsForm, TranslatedForm):
    # Why saving this same data has just failed.
    refusal: Refused | ValidationError | None = None

    time_zone = ZoneField(help_text="The pool's times are on this zone's clock.")
    opens_at = WallClockField(
        required=False, help_text="When people can begin to take part. Empty opens it at once."
    )
    closes_at = WallClockField(
        required=False,
        help_text="Empty keeps it open, or an event until it starts. A giveaway is drawn then.",
    )
    starts_at = WallClockField(
        required=False, help_text="If you move it, the times that you leave alone move with it."
    )
    ends_at = WallClockField(required=False)
    cancel_until = WallClockField(
        required=False, help_text="From then on, nobody can give up their slot or get a refund."
    )

    class Meta:
        field_classes = {
            "description": LinesField,
            "win_message": LinesField,
            "pay_note": LinesField,
            **{name: _duration_field(name) for name in DURATIONS},
            "join_url": partial(forms.URLField, assume_scheme="https"),
        }
        widgets = {
            **{n: forms.Textarea({"rows": 3}) for n in ("description", "win_message", "pay_note")},
            # The styles show the ways to pay it only once this is filled in.
            "price": forms.TextInput({"class": "vTextField", "placeholder": "None"}),
            "required_chat": OneChat(chat_offers, {"placeholder": "@channel or a t.me link"}),
        }
        labels = {
            "slug": "Short name",
            "offer_seconds": "Time to accept",
            "hold_seconds": "Time to pay or answer",
            "collect_seconds": "Time to collect",
            "exclude_winners_days": "Time between wins",
        }
        help_texts = {
            "capacity": "How many there are to give out.",
            "required_chat": "Only its members can take part. The bot must be an admin there.",
            "offer_seconds": "How long the next in line has to accept, such as “2 hours”. 0 gives "
            "them the slot directly.",
            "collect_seconds": "How long a winner has to accept, such as “2 days”. Then the prize "
            "goes to the next reserve. 0 gives it to them directly.",
            "exclude_winners_days": "The draw passes over whoever won another giveaway within this "
            "time, such as “30 days”.",
            "personal_only": "Only someone who has a personal link can take part. /pools leaves "
            "the pool out.",
            "public_page": "A listed pool that is open to anybody always has a page on the web.",
            "hold_seconds": "How long someone has to pay, or to answer a required question. If "
            "you leave it at 10 minutes, a price outside Telegram gets 3 days.",
            "buyer_may_cancel": "A buyer can give the slot up. Stars go back by themselves, and "
            "other money is listed for you to repay.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool = self.instance
        if pool.called_off_at:
            for name in SCHEDULE:
                self.fields.pop(name, None)
        if "time_zone" not in self.fields:
            return
        zones = self.fields["time_zone"]
        zones.choices = [(name, name) for name in sorted({*zone_names(), pool.time_zone})]  # type: ignore[attr-defined]
        zones.initial = pool.time_zone
        self.initial.update({name: _on_form(pool, name, pool.zone) for name in TIMES})
        if self["all_day"].value() if "all_day" in self.fields else False:
            for name in WHOLE_DAYS:
                self.fields[name].widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
                if typed := self.data.get(name):
                    self.put(name, typed.strip()[:10])

    def clean_slug(self) -> str:
        return str(self.cleaned_data["slug"]).lower()

    @property
    def edited(self) -> set[str]:
        # The operator sees the same hours next to the new zone, and that is what they get.
        rezoned = self.data.keys() & TIMES if "time_zone" in self.changed_data else ()
        return {*super().edited, *rezoned}

    def shown(self, row: Pool, name: str) -> Any:
        if name not in TIMES:
            return super().shown(row, name)
        # A new zone takes over the hours. Otherwise the form's zone is the clock to compare on.
        kept = "time_zone" not in self.changed_data and "time_zone" in self.cleaned_data
        return _on_form(row, name, ZoneInfo(self["time_zone"].data) if kept else row.zone)

    def quoted(self, name: str) -> str:
        if name in TIMES:
            return time_of(self.instance, name) or ""
        if name in DURATIONS:
            return durations.in_words(getattr(self.instance, name), DURATIONS[name])
        return super().quoted(name)

    @property
    def changes(self) -> dict[str, Any]:
        own = self.edited.difference(self.translating)
        changes = {name: self.cleaned_data[name] for name in self.fields if name in own}
        if "hold_seconds" not in self.changed_data:
            # Left as it was, it follows the kind of price.
            changes.pop("hold_seconds", None)
        if "kind" in changes:
            changes["is_draw"] = changes.pop("kind") == GIVEAWAY
        return changes

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        zone = ZoneInfo(data.get("time_zone", self.instance.time_zone))
        for name in set(data) - self.edited - self.INSTRUCTIONS - {"kind"}:
            data[name] = self.stored(self.instance, name)
        for name in self.edited.intersection(TIMES):
            try:
                if data.get(name):
                    data[name] = times.read_time(name, data[name], zone)
            except ValidationError as error:
                self.add_error(None, error)
        if not self.errors:
            # The pool is checked with the times that a new start takes along.
            given = {name: data[name] for name in self.edited & {*TIMES, "all_day", "time_zone"}}
            data.update(times.complete(self.instance, given))
        # Only a page from before the call-off has this field.
        if self.instance.called_off_at and "time_zone" in self.data:
            self.add_error(None, CALLED_OFF)
        self.report_conflicts()
        self._ask_about_past_closing()
        if isinstance(self.refusal, Refused):
            about_size = "capacity" in self.edited and not self.instance.called_off_at
            self.add_error("capacity" if about_size else None, str(self.refusal))
        elif self.refusal:
            for name, errors in self.refusal.message_dict.items():
                self.add_error(name if name in self.fields else None, ValidationError(errors))
        return data

    @property
    def closes_at_once(self) -> bool:
        now, at = timezone.now(), self.cleaned_data.get("closes_at")
        return bool("closes_at" in self.edited and at and at <= now) and (
            self.instance.is_unclosed(now)
        )

    def _ask_about_past_closing(self) -> None:
        """It may be meant, or a slip of the year. A script, with no such field, is not asked."""
        if self.errors or ASKED not in self.data or not self.closes_at_once:
            return
        at = self.cleaned_data["closes_at"].isoformat()
        if self.data[ASKED] != at:
            self.put(ASKED, at)
            is_draw = self.cleaned_data.get("kind") == GIVEAWAY
            self.add_error("closes_at", DRAWN_AT_ONCE if is_draw else CLOSES_AT_ONCE)

    @property
    def asked(self) -> str:
        return str(self.data.get(ASKED, ""))


class NewPoolForm(PoolForm):
    INSTRUCTIONS = PoolForm.INSTRUCTIONS | {"latin_title"}

    # Django's script fills this in. It can spell other alphabets in Latin letters.
    latin_title = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["slug"].required = self.fields["capacity"].required = False
        self.fields["slug"].help_text += " Empty makes one from the title."
        self.fields["capacity"].initial = None

    @property
    def chosen_kind(self) -> str:
        return kind if (kind := str(self["kind"].value())) in KINDS else DROP

    def clean_slug(self) -> str:
        title = self.data.get("latin_title") or self.data.get("title", "")
        stem = slugify(title)[:SLUG_STEM].strip("-_") or self.chosen_kind
        return super().clean_slug() or _free_slug(stem)

    def clean_capacity(self) -> int:
        return int(self.cleaned_data["capacity"] or 0)

    def create(self, actor: str) -> Pool:
        translations = self.translations_of(self.instance)
        return create_pool(actor=actor, **self.changes | {"translations": translations})

    def start_series(self, pool: Pool, actor: str) -> None:
        """Later dates take their post from the first, so design that before."""
        if first := pool.kind.date:
            series.repeat(pool, self.chosen_rule(on_wall_clock(first, pool.zone)), actor)


def _free_slug(stem: str) -> str:
    pools = Pool.objects.filter(Q(slug__startswith=stem) | Q(date_slug__startswith=stem))
    taken = {name for names in pools.values_list("slug", "date_slug") for name in names}
    taken.update(Lineup.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(slug for slug in numbered if slug not in taken)


def _on_form(pool: Pool, name: str, zone: ZoneInfo) -> datetime | None:
    at = getattr(pool, name)
    if at and pool.all_day and name in WHOLE_DAYS:
        # The form shows the last day itself, and not the midnight after it.
        return times.wall_time(pool, name) - (times.DAY if name == "ends_at" else timedelta())
    return on_wall_clock(at, zone).replace(second=0, microsecond=0) if at else None


class CopyForm(forms.Form):
    slug = forms.CharField(label="Short name of the copy")
    days_later = forms.IntegerField(
        initial=7,
        min_value=0,
        max_value=MAX_DAYS_LATER,
        help_text="Its times are at the same local hours, this many days on.",
    )
    leads_to: str

    def times(self) -> list[tuple[str, datetime, datetime]]:
        """The label of each time, the original's, and the copy's, on the pool's own clock."""
        days = getattr(self, "cleaned_data", {}).get("days_later", self["days_later"].initial)
        return [
            (name.removesuffix("_at").replace("_", " "), wall, wall + timedelta(days=days))
            for name, wall in planned_times(self.initial["row"]).items()
        ]
