"""The forms that make, change and copy a pool."""

from datetime import datetime
from functools import cache, partial
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from django import forms
from django.core.exceptions import ValidationError

from pools.errors import Refused
from pools.kit.localtime import in_zone, on_wall_clock

TIMES = ("opens_at", "closes_at")
# Any other year is a slip, and near the ends of the calendar a zone's offset overflows it.
YEARS = range(2000, 3000)
# Ten years, which keeps a copy's times inside the calendar.
MAX_DAYS_LATER = 3650


@cache
def zone_names() -> set[str]:
    return available_timezones() - {"localtime", "Factory"}


class WallClockField(forms.Field):
    """A time with no zone yet. Django's own field would read it in the admin's zone."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")

    def to_python(self, value: str | None) -> datetime | None:
        if not value:
            return None
        try:
            typed = datetime.fromisoformat(value.strip())
        except ValueError:
            raise ValidationError("Enter a date and a time, such as 2027-03-26 18:00.") from None
        if typed.year not in YEARS:
            raise ValidationError(f"Enter a year from {YEARS[0]} to {YEARS[-1]}.")
        return typed


class LinesField(forms.CharField):
    """A browser sends each line break as two characters, though it counts one."""

    def to_python(self, value: str | None) -> str | None:
        return super().to_python(value and value.replace("\r\n", "\n"))


class PoolForm(forms.ModelForm):  # type: ignore[type-arg]
    """Each field carries the value that it first showed, and only one that differs is saved."""

    # Why saving this same data has just failed.
    refusal: Refused | ValidationError | None = None

    time_zone = forms.ChoiceField(help_text="The times above are on this zone's clock.")
    opens_at = WallClockField(required=False, help_text="Empty opens it at once.")
    closes_at = WallClockField(required=False, help_text="Empty keeps it open.")

    class Meta:
        field_classes = {
            "description": LinesField,
            "win_message": LinesField,
            "join_url": partial(forms.URLField, assume_scheme="https"),
        }
        widgets = {name: forms.Textarea({"rows": 3}) for name in ("description", "win_message")}
        labels = {
            "slug": "Short name",
            "offer_seconds": "Seconds to accept",
            "hold_seconds": "Seconds to pay",
        }
        help_texts = {"capacity": "How many slots there are."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool = self.instance
        if "time_zone" not in self.fields:
            return
        zones = self.fields["time_zone"]
        zones.choices = [(name, name) for name in sorted({*zone_names(), pool.time_zone})]  # type: ignore[attr-defined]
        zones.initial = pool.time_zone
        for name in TIMES:
            if at := getattr(pool, name):
                self.initial[name] = on_wall_clock(at, pool.zone).replace(second=0, microsecond=0)
        for field in self.fields.values():
            field.show_hidden_initial = bool(pool.pk)

    def clean_slug(self) -> str:
        return str(self.cleaned_data["slug"]).lower()

    @property
    def edited(self) -> set[str]:
        if not self.instance.pk:
            return set(self.fields)
        # The operator sees the same hours next to the new zone, and that is what they get.
        return {*self.changed_data, *(TIMES if "time_zone" in self.changed_data else ())}

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.fields if name in self.edited}

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        zone = ZoneInfo(data.get("time_zone", self.instance.time_zone))
        for name in set(data) - self.edited:
            data[name] = getattr(self.instance, name)
        for name in self.edited.intersection(TIMES):
            try:
                if data.get(name):
                    data[name] = in_zone(data[name], zone)
            except Refused as refusal:
                self.add_error(name, str(refusal))
        if isinstance(self.refusal, Refused):
            self.add_error("capacity" if "capacity" in self.edited else None, str(self.refusal))
        elif self.refusal:
            for name, errors in self.refusal.message_dict.items():
                self.add_error(name if name in self.fields else None, ValidationError(errors))
        return data


class CopyForm(forms.Form):
    slug = forms.CharField(label="Short name of the copy")
    days_later = forms.IntegerField(
        initial=7,
        min_value=0,
        max_value=MAX_DAYS_LATER,
        help_text="It opens and closes at the same local hours, this many days on.",
    )
    leads_to: str
