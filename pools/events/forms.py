"""The parts of a pool's form, and the small forms, that only an event has."""

import calendar
import re
from datetime import date, datetime, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from pools import scope
from pools.errors import Refused
from pools.events import changing, dates, pattern, recurrence, series, timeslots
from pools.events.changing import Ask, Preview, Unconfirmed
from pools.events.models import Series
from pools.events.times import printed_time
from pools.fields import DROP, EVENT, lacked_by
from pools.kit import durations
from pools.kit.durations import SECONDS_IN
from pools.kit.stale import StaleAwareForm
from pools.kit.widgets import DurationField, ZoneField
from pools.models import Lineup, Pool
from pools.models.lineups import MAX_LIMIT
from pools.models.pools import MAX_CAPACITY
from pools.validators import validate_slug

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
    return ", ".join(map(durations.in_words, leads))


class LeadsField(forms.Field):
    """Such as "1 day, 2 hours". The pool judges the numbers."""

    def prepare_value(self, value: Any) -> Any:
        return leads_in_words(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[int]:
        parts = re.split(r"[,;]|\band\b", (value or "").lower())
        return [_lead(part.strip()) for part in parts if part.strip()]


def _lead(text: str) -> int:
    if durations.is_bare_number(text):
        raise ValidationError(f"“{text}”: {durations.HOW} Put a comma between two reminders.")
    return durations.read(text.removesuffix("before"))


class RepeatFields(forms.Form):
    repeat = forms.ChoiceField(
        label="Repeats",
        choices=REPEATS.items(),
        required=False,
        help_text="Each date is a pool of its own, and one link always leads to the next. A "
        "giveaway repeats by the time of its draw.",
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
    # These fields say how to save, and are not settings of the pool.
    INSTRUCTIONS = frozenset({"repeat", "rule", "later"})

    remind_seconds = LeadsField(
        label="Reminders",
        required=False,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="How long before the start, such as “1 day, 2 hours” for two reminders.",
    )
    later = forms.BooleanField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["later"] = scope.later_field(self.instance)
        if not self.instance.pk:
            self.initial["remind_seconds"] = [SECONDS_IN["day"]]

    @property
    def edited(self) -> set[str]:
        return super().edited - self.INSTRUCTIONS

    def add_error(self, field: str | None, error: Any) -> None:
        """The pool takes a wrong start for none, and would blame each field that needs one."""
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


class PreviewedForm(forms.Form):
    """Sent for the first time, or with other values, it is not valid but has a `preview`."""

    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    preview: Preview | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.pool: Pool = self.initial["row"]

    def act(self, actor: str) -> object:
        raise NotImplementedError

    def is_valid(self) -> bool:
        if not super().is_valid():
            return False
        values = repr([value for name, value in self.cleaned_data.items() if name != "seen"])
        if self.cleaned_data["seen"] == values:
            return True
        try:
            changing.previewed(self.pool, lambda: self.act("preview"), later=True, ask=Ask.ALWAYS)
        except Unconfirmed as stopped:
            self.preview, self.data = stopped.preview, self.data.copy()  # type: ignore[attr-defined]
            self.data["seen"] = values  # type: ignore[index]
        except Refused as refusal:
            self.add_error(None, str(refusal))
        except ValidationError as error:
            self.add_error(None, ValidationError(error.messages))
        return False


class RepeatForm(PreviewedForm, RepeatFields):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool, rule = self.pool, ""
        self.first = timezone.localtime(pool.kind.date, pool.zone)
        choice: Any = self.fields["repeat"]
        choice.required, choice.choices = True, [each for each in REPEATS.items() if each[0]]
        if pool.series:
            self.first, rule = pattern.occurrence_of(dates.last_made(pool.series)), pool.series.rule
            choice.help_text = (
                f"The dates up to {self.first:%Y-%m-%d} are made, and stay. To move those too, "
                "change a date's start for all later dates."
            )
        monthly = {
            recurrence.on_the_same_weekday(self.first, from_the_end=True): LAST_WEEKDAY,
            recurrence.on_the_same_weekday(self.first): SAME_WEEKDAY,
        }
        self.initial["repeat"] = (
            (rule or "FREQ=WEEKLY") if rule in REPEATS else monthly.get(rule, OTHER)
        )
        self.initial["rule"] = rule

    def act(self, actor: str) -> Pool:
        return series.repeat(self.pool, self.chosen_rule(self.first), actor)


class PatternForm(PreviewedForm):
    parts = forms.MultipleChoiceField(
        label="Give all later dates this one's",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose what the later dates should get."},
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        found = series.differences(self.pool) if self.pool.series_id else {}
        labels = {part: pattern.label(part) for part in found}
        if (start := self.pool.kind.date_field) in found:
            labels[start] = f"Day and hour: {printed_time(self.pool, start)}"
        self.fields["parts"].choices = list(labels.items())  # type: ignore[attr-defined]
        self.initial["parts"] = [part for part, is_usual in found.items() if is_usual]

    def act(self, actor: str) -> None:
        series.use_for_later_dates(self.pool, actor, self.cleaned_data["parts"])


class StopForm(forms.Form):
    call_off = forms.BooleanField(required=False, initial=False, label="The dates that are made")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        its = self.initial["row"].series
        made = (
            [_with_taken(each) for each in dates.made_ahead(its) if not each.is_skipped]
            if its
            else []
        )
        field = self.fields["call_off"]
        field.help_text = "; ".join(made)
        choices = [(False, "Hold them"), (True, "Call them off: people are told and refunded")]
        field.widget = forms.RadioSelect(choices=choices) if made else forms.HiddenInput()


def _with_taken(date: dates.Date) -> str:
    moved = ", moved there" if date.is_moved else ""
    return f"{date} ({date.pool.taken:,} taken{moved})" if date.pool else str(date)


class DayForm(forms.Form):
    day = forms.ChoiceField(label="Date")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Pool = self.initial["row"]
        days = self.days(pool.series) if pool.series else {}
        self.fields["day"].choices = [("", "Choose a date"), *days.items()]  # type: ignore[attr-defined]

    def days(self, its: Series) -> dict[str, str]:
        raise NotImplementedError


class SkipForm(DayForm):
    def days(self, its: Series) -> dict[str, str]:
        """A date that was moved to another day may share it, so its value is its slug."""
        days: dict[str, str] = {}
        self.moved: dict[str, Pool] = {}
        for each in dates.listed(its, DAYS_OFFERED + dates.MOST_TIME_SLOTS):
            if each.is_skipped or (len(days) >= DAYS_OFFERED and each.day not in days):
                continue
            if each.pool and each.occurrence.date().isoformat() != each.day:
                days[each.pool.link_name] = _with_taken(each)
                self.moved[each.pool.link_name] = each.pool
            else:
                several = f"{each.day}: all of its dates"
                days[each.day] = several if each.day in days else _with_taken(each)
        return days


class UnskipForm(DayForm):
    def days(self, its: Series) -> dict[str, str]:
        return {day: day for day in series.restorable(its)}


class HoursFields(forms.Form):
    weekdays = forms.MultipleChoiceField(
        label="Days",
        choices=list(zip(recurrence.WEEKDAYS, calendar.day_name, strict=True)),
        initial=recurrence.WEEKDAYS[:5],
        widget=forms.CheckboxSelectMultiple,
    )
    first = forms.TimeField(label="From", widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    end = forms.TimeField(
        label="Until",
        widget=forms.TimeInput({"type": "time"}, "%H:%M"),
        help_text="The last one ends by then.",
    )
    minutes = DurationField(
        label="Length of each", unit="minute", initial=60, min_value=5, max_value=1440
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors:
            if not (
                starts := timeslots.starts_between(data["first"], data["end"], data["minutes"])
            ):
                raise ValidationError({"end": "Not even one fits between these times."})
            data["rule"] = recurrence.daily_at(
                data["weekdays"], [at.replace(second=0) for at in starts]
            )
            if len(data["rule"]) > recurrence.MAX_LENGTH:
                why = "That is too many different times. Choose a length that goes into an hour."
                raise ValidationError({"minutes": why})
        return data


class TermsFields(forms.Form):
    limit = forms.IntegerField(
        label="Bookings for each person", initial=1, min_value=1, max_value=MAX_LIMIT
    )
    weekly = forms.BooleanField(
        label="Counted",
        required=False,
        initial=True,
        widget=forms.RadioSelect(choices=[(True, "For each week"), (False, "In all")]),
    )
    days_ahead = DurationField(
        label="Bookable ahead",
        unit="day",
        initial=timeslots.DAYS_AHEAD,
        min_value=1,
        max_value=timeslots.MOST_DAYS_AHEAD,
        help_text=f"How far ahead people can book, up to {dates.MOST_TIME_SLOTS} time slots.",
    )

    @property
    def terms(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in TermsFields.base_fields}


def _slug_field(**options: Any) -> forms.CharField:
    return forms.CharField(
        label="Short name",
        validators=[lambda slug: validate_slug(slug.lower())],
        widget=forms.TextInput({"autocapitalize": "none"}),
        **options,
    )


class TimeSlotsForm(TermsFields, HoursFields):
    field_order = ["title", "slug", "place", *HoursFields.base_fields, "time_zone", "capacity"]

    title = forms.CharField(max_length=100)
    slug = _slug_field(max_length=24, help_text="For the link: a-z, 0-9, _ and -.")
    place = forms.CharField(max_length=200, required=False)
    time_zone = ZoneField()
    capacity = forms.IntegerField(
        label="Seats in each", initial=1, min_value=1, max_value=MAX_CAPACITY
    )
    first_day = forms.DateField(
        required=False, widget=forms.DateInput({"type": "date"}), help_text="Empty begins today."
    )

    def clean_first_day(self) -> date | None:
        day: date | None = self.cleaned_data["first_day"]
        if day and day.year > timezone.now().year + 10:
            raise ValidationError("Choose a day within the next ten years.")
        return day

    def create(self, actor: str) -> Lineup:
        data = self.cleaned_data
        settings = {name: data[name] for name in ("title", "place", "time_zone", "capacity")}
        settings["remind_seconds"] = [SECONDS_IN["day"]]
        when = {name: data[name] for name in ("rule", "minutes", "first_day")}
        return timeslots.create(data["slug"], actor, settings=settings, **when, **self.terms)


class OfferForm(TermsFields):
    field_order = ["slug"]

    slug = _slug_field(
        max_length=48, help_text="Of the lineup that shows them. The series' link leads there too."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        its: Series | None = self.initial["row"].series
        if its and (lineup := its.lineup):
            self.initial.update(
                {"slug": lineup.slug, "limit": lineup.limit, "weekly": lineup.weekly}
            )
            self.initial["days_ahead"], self.fields["slug"].disabled = its.days_ahead, True
        elif its:
            self.initial["slug"] = f"{its.slug[:42]}-times"


class HoursForm(PreviewedForm, HoursFields):
    """The time slots that are made stay, since people may have booked them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        its = series.series_of(self.pool) if self.pool.series_id else Series()
        weekdays, starts = recurrence.days_and_times(its.rule)
        if starts and (seconds := its.offsets["ends_at"]):
            end = datetime.combine(timezone.localdate(), starts[-1]) + timedelta(seconds=seconds)
            self.initial.update({"weekdays": weekdays, "first": starts[0], "end": end.time()})
            self.initial["minutes"] = int(seconds // 60)

    def act(self, actor: str) -> None:
        timeslots.change_hours(
            self.pool, self.cleaned_data["rule"], self.cleaned_data["minutes"], actor
        )
