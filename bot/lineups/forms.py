"""The admin's forms for a lineup and its options."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.text import slugify

from pools.admin.forms import LinesField, WallClockField
from pools.admin.translating import TranslatedForm, with_translations
from pools.errors import Refused
from pools.events.times import read_times
from pools.kit.widgets import ZoneField
from pools.languages import TRANSLATED
from pools.lifecycle import create_pool
from pools.lineups.changing import find_needed
from pools.models import Lineup, Pool
from pools.models.pools import MAX_CAPACITY

SETTINGS = ["title", "description", "limit", "weekly", "capacity", "needs", "listed"]
MAX_NEW_OPTIONS = 30
# An option's short name begins with this much of its lineup's, and has as much of its title.
SLUG_PART = 22


@with_translations(
    title=forms.CharField(label="Title", max_length=TRANSLATED["title"]),
    description=LinesField(
        label="Description",
        max_length=TRANSLATED["description"],
        widget=forms.Textarea({"rows": 3}),
    ),
)
class LineupForm(TranslatedForm):
    needs = forms.ChoiceField(
        label="People need a slot in",
        required=False,
        help_text="Such as a ticket, for workshops. Whoever loses that slot loses theirs here too.",
    )
    # Why the last attempt to save was refused. Only the save itself can find that out.
    refusal: ValidationError | None = None

    class Meta:
        model = Lineup
        fields = SETTINGS
        field_classes = {"description": LinesField}
        widgets = {"description": forms.Textarea({"rows": 3})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        lineup = self.instance
        self.initial["needs"] = self.stored(lineup, "needs")
        # Time slots are too many to list, and their lineup stands for them.
        pools = Pool.objects.unclosed().exclude(series__lineup__isnull=False)
        pools |= Pool.objects.filter(pk=lineup.needs_pool_id)
        others = [*Lineup.objects.exclude(pk=lineup.pk).order_by("-pk"), *pools.order_by("-pk")]
        if field := self.fields.get("needs"):
            choices = [("", "Nothing else"), *((row.slug, str(row)) for row in others)]
            field.choices = choices  # type: ignore[attr-defined]

    def stored(self, row: Any, name: str) -> Any:
        if name == "needs":
            return row.needs.slug if row.needs else ""
        return super().stored(row, name)

    def clean(self) -> None:
        if self.instance.pk:
            self.report_conflicts()
        if self.refusal:
            show_refusal(self, self.refusal)

    def changes(self) -> dict[str, Any]:
        changes = {name: self.cleaned_data[name] for name in self.edited.intersection(SETTINGS)}
        if "needs" in changes:
            changes["needs"] = find_needed(changes["needs"]) if changes["needs"] else None
        return changes | {"translations": self.translations_of(self.instance)}


class NewLineupForm(LineupForm):
    class Meta(LineupForm.Meta):
        fields = ["slug", *SETTINGS]


class GatherForm(forms.Form):
    existing = forms.ModelMultipleChoiceField(
        Pool.objects.none(),
        label="Pools that you have made already",
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        help_text="Nobody loses a slot. You are told who is over the limit already.",
    )
    time_zone = ZoneField(help_text="Of the new options' times.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        free: QuerySet[Pool] = Pool.objects.unclosed().filter(lineup=None, is_draw=False)
        self.fields["existing"].queryset = free.order_by("-pk")  # type: ignore[attr-defined]


class OptionForm(forms.Form):
    title = forms.CharField(max_length=100)
    capacity = forms.IntegerField(
        label="Seats", required=False, min_value=1, max_value=MAX_CAPACITY
    )
    price_stars = forms.IntegerField(label="Price in Stars", required=False, min_value=0)
    starts_at = WallClockField(label="Starts, if it is an event", required=False)
    closes_at = WallClockField(label="Can be had until", required=False)
    uses_codes = forms.BooleanField(label="Gives out codes", required=False)
    waitlist = forms.BooleanField(label="Has a waitlist", required=False)

    def create(self, lineup: Lineup, time_zone: str, actor: str) -> Pool:
        """Without seats of its own, an option may fill all of the shared capacity."""
        fields = {name: value for name, value in self.cleaned_data.items() if value}
        if "uses_codes" not in fields and not fields.setdefault("capacity", lineup.capacity):
            why = "Give its seats, tick “Gives out codes”, or give the lineup a shared capacity."
            raise ValidationError({"capacity": why})
        fields = read_times(fields | {"time_zone": time_zone})
        return create_pool(_free_slug(lineup, fields["title"]), actor, **fields)


NewOptions = forms.formset_factory(
    OptionForm, extra=3, max_num=MAX_NEW_OPTIONS, absolute_max=MAX_NEW_OPTIONS, validate_max=True
)


class RemoveForm(forms.Form):
    options = forms.ModelMultipleChoiceField(
        Pool.objects.none(), widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        options = self.initial["row"].options.order_by("starts_at", "pk")
        self.fields["options"].queryset = options  # type: ignore[attr-defined]


def show_refusal(form: forms.BaseForm, refusal: ValidationError | Refused) -> None:
    """Puts each reason beside its field, or above the form if it has no such field."""
    errors = refusal if isinstance(refusal, ValidationError) else ValidationError(str(refusal))
    for name, reasons in errors.update_error_dict({}).items():
        form.add_error(name if name in form.fields else None, ValidationError(reasons))


def _free_slug(lineup: Lineup, title: str) -> str:
    parts = (lineup.slug[:SLUG_PART], slugify(title)[:SLUG_PART])
    stem = "-".join(filter(None, (part.strip("-_") for part in parts)))
    slug, number = stem, 1
    while slug == lineup.slug or any(
        model.objects.filter(slug=slug).exists() for model in (Pool, Lineup)
    ):
        number += 1
        slug = f"{stem}-{number}"
    return slug
