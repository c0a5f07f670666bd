from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from pools.feed.types import TYPES
from pools.kit.widgets import DurationField
from pools.models import Pool
from pools.webhooks import addresses, endpoints
from pools.webhooks.models import Endpoint


class PoolsField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Pool) -> str:
        return obj.slug


class EndpointForm(forms.Form):
    """Each field carries the value that it first showed, so only what was edited is saved."""

    url = forms.CharField(
        label="URL", max_length=addresses.MAX_URL, help_text="Dibs posts each event here."
    )
    name = Endpoint._meta.get_field("name").formfield()
    types = forms.MultipleChoiceField(
        label="Events",
        choices=[(name, name) for name in sorted(TYPES.values())],
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "choices"}),
        help_text="Tick none for all, also those that later versions add.",
    )
    pools = PoolsField(
        Pool.objects.order_by("slug"),
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "choices"}),
        help_text="Tick none for all, also those that are made later.",
    )
    with_codes = Endpoint._meta.get_field("with_codes").formfield()

    def __init__(self, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        shown = {}
        if row := (initial or {}).get("row"):
            shown = {name: getattr(row, name) for name in ("url", "name", "types", "with_codes")}
            shown["pools"] = list(row.pools.values_list("pk", flat=True))
        super().__init__(data, initial=shown)
        self.fields["name"].validators += Endpoint._meta.get_field("name").validators[:1]
        for field in self.fields.values():
            field.show_hidden_initial = bool(row)
        for name in ("types", "pools"):
            self.fields[name].hidden_widget = forms.MultipleHiddenInput

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        if "url" in self.changed_data:
            try:
                addresses.vet(url)
            except ValidationError as error:
                raise ValidationError(error.messages) from None
        return url


class RotationForm(forms.Form):
    overlap_hours = DurationField(
        label="Overlap",
        unit="hour",
        initial=endpoints.OVERLAP_HOURS,
        min_value=0,
        max_value=endpoints.MAX_OVERLAP_HOURS,
        help_text="For this long the present secret signs too, so that you can put the new one in "
        "with no gap. Give 0 if it has leaked. Any secret before it stops at once.",
    )


class ReplayForm(forms.Form):
    since = forms.DateTimeField(
        required=False, widget=forms.DateTimeInput(attrs={"type": "datetime-local"})
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["since"].help_text = (
            f"Every event from this time ({timezone.get_current_timezone_name()}) is sent again, "
            "under the same id. Leave it empty to send only those that have failed."
        )

    def clean_since(self) -> Any:
        if (since := self.cleaned_data["since"]) and since.year < 2000:
            raise ValidationError("Give a time from the year 2000 on.")
        if since and since > timezone.now():
            raise ValidationError("Give a time in the past.")
        return since
