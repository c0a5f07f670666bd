"""The parts of a pool's form, and the small forms, that only an event has."""

import re
from datetime import date, datetime
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.text import Truncator

from pools.events import recurrence, series
from pools.events.times import printed
from pools.fields import DROP, EVENT, lacked_by
from pools.kit.stale import StaleAwareForm
from pools.models import Pool

SECONDS_IN = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
# Choices that stand for a rule which depends on the start, or which is typed.
SAME_WEEKDAY, LAST_WEEKDAY, OTHER = "same_weekday", "last_weekday", "other"
REPEATS = {
    "": "Does not repeat",
    **recurrence.USUAL,
    SAME_WEEKDAY: "Every month, on the same weekday (such as the second Tuesday)",
    LAST_WEEKDAY: "Every month, on the last such weekday",
    OTHER: "By another rule",
}
DAYS_OFFERED = 26


def leads_in_words(leads: list[int]) -> str:
    def in_words(lead: int) -> str:
        unit = next(unit for unit, length in SECONDS_IN.items() if not lead % length)
        count = lead // SECONDS_IN[unit]
        return f"{count} {unit}{'' if count == 1 else 's'}"

    return ", ".join(map(in_words, leads))


class LeadsField(forms.Field):
    """Such as "1 day, 2 hours". The pool judges the numbers."""

    def prepare_value(self, value: Any) -> Any:
        return leads_in_words(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[int]:
        parts = re.split(r"[,;]|\band\b", (value or "").lower())
        return [_lead(part.strip()) for part in parts if part.strip()]


def _lead(text: str) -> int:
    if found := re.fullmatch(r"([0-9]{1,7})\s*([a-z]+?)s?(?: before)?", text):
        for unit, length in SECONDS_IN.items():
            if unit.startswith(found[2]) or (unit, found[2]) == ("hour", "hr"):
                return int(found[1]) * length
    raise ValidationError(
        f"“{Truncator(text).chars(40)}”: Write a whole number and its unit for each reminder, "
        "with commas between them, such as “1 day, 90 minutes”."
    )


class RepeatFields(forms.Form):
    repeat = forms.ChoiceField(
        label="Repeats",
        choices=REPEATS.items(),
        required=False,
        help_text="Each date is a pool of its own, and one link always leads to the next.",
    )
    rule = forms.CharField(
        required=False,
        widget=forms.TextInput({"class": "vTextField", "autocapitalize": "characters"}),
        help_text=f"An RRULE, such as {recurrence.EXAMPLE}.",
    )

    def clean_rule(self) -> str:
        if self.cleaned_data.get("repeat") == OTHER and not self.cleaned_data["rule"]:
            raise ValidationError("Write the rule, or choose one of the usual ones.")
        return str(self.cleaned_data["rule"])

    def chosen_rule(self, first: datetime) -> str:
        """`first` is on the event's own clock."""
        choice = self.cleaned_data["repeat"]
        if choice in (SAME_WEEKDAY, LAST_WEEKDAY):
            return recurrence.on_the_same_weekday(first, from_the_end=choice == LAST_WEEKDAY)
        return str(self.cleaned_data["rule"] if choice == OTHER else choice)


class EventForm(RepeatFields, StaleAwareForm):
    # Fields that say how to save, and are none of the pool's.
    INSTRUCTIONS = frozenset({"repeat", "rule", "later"})

    remind_seconds = LeadsField(
        label="Reminders",
        required=False,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="How long before the start, such as “1 day, 2 hours” for two reminders.",
    )
    later = forms.BooleanField(
        label="Make these changes to all later dates too",
        required=False,
        help_text="Otherwise they are for this date alone.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            self.initial["remind_seconds"] = [SECONDS_IN["day"]]

    @property
    def edited(self) -> set[str]:
        return super().edited - self.INSTRUCTIONS

    def add_error(self, field: str | None, error: Any) -> None:
        """A start that is wrong is missing too, which is no fault of the event's other fields."""
        if "starts_at" in self.errors and hasattr(error, "error_dict"):
            found = error.error_dict.items()
            need_a_start = {each.name for each in lacked_by(DROP) if EVENT in each.kinds}
            error = ValidationError(
                {n: e for n, e in found if n not in need_a_start - {"starts_at"}}
            )
        super().add_error(field, error)

    def shown(self, row: Any, name: str) -> Any:
        if name == "remind_seconds":
            return leads_in_words(row.remind_seconds)
        return super().shown(row, name)

    def quoted(self, name: str) -> str:
        return (
            str(self.shown(self.instance, name))
            if name == "remind_seconds"
            else super().quoted(name)
        )


class RepeatForm(RepeatFields):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Pool = self.initial["row"]
        self.first, rule = timezone.localtime(pool.starts_at, pool.zone), ""
        if pool.series:
            self.first, rule = series.last_start(pool.series), pool.series.rule
            self.fields["repeat"].help_text = (
                f"It counts from the last date that is made, {self.first:%Y-%m-%d}. "
                "Dates that are made stay: skip any that should not be held."
            )
        monthly = {
            recurrence.on_the_same_weekday(self.first, from_the_end=True): LAST_WEEKDAY,
            recurrence.on_the_same_weekday(self.first): SAME_WEEKDAY,
        }
        self.initial["repeat"] = rule if rule in REPEATS else monthly.get(rule, OTHER)
        self.initial["rule"] = rule


class DayForm(forms.Form):
    day = forms.TypedChoiceField(coerce=date.fromisoformat)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Pool = self.initial["row"]
        days = self.days(pool) if pool.series else {}
        self.fields["day"].choices = [("", "Choose a date"), *days.items()]  # type: ignore[attr-defined]

    def days(self, pool: Pool) -> dict[str, str]:
        raise NotImplementedError


class SkipForm(DayForm):
    def days(self, pool: Pool) -> dict[str, str]:
        days: dict[str, str] = {}
        for each in series.coming_dates(series.series_of(pool), DAYS_OFFERED):
            if not each.is_skipped:
                day = timezone.localdate(each.starts_at, pool.zone).isoformat()
                taken = f" ({each.pool.taken:,} taken)" if each.pool else ""
                several = f"{day}: all of its dates"
                days[day] = several if day in days else printed(each.starts_at, pool.zone) + taken
        return days


class UnskipForm(DayForm):
    def days(self, pool: Pool) -> dict[str, str]:
        return {day: day for day in series.restorable(series.series_of(pool))}
