from typing import Any

from django import forms
from django.db.models import F, Q

from pools.access.rules import limit
from pools.models import Lineup, Pool


class LimitForm(forms.ModelForm):  # type: ignore[type-arg]
    """For the form of a key or a user."""

    limited_to = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        help_text="Tick none for everything. Otherwise it learns nothing of the other pools, and "
        "cannot make pools, ban or erase people, or reach the bot's own settings and queues.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        access = getattr(self.instance, "access", None)
        chosen = self.initial["limited_to"] = access.names() if access else []
        # The later dates of a series are left out, since there is no end to them.
        pools = Pool.objects.filter(Q(series=None) | Q(series__slug=F("slug")) | Q(slug__in=chosen))
        choices = [(row.slug, f"{row}, all options") for row in Lineup.objects.order_by("-pk")]
        for pool in pools.select_related("series").order_by("-pk"):
            is_series = pool.series and pool.series.slug == pool.slug
            choices.append((pool.slug, f"{pool}, all dates" if is_series else str(pool)))
        self.fields["limited_to"].choices = choices  # type: ignore[attr-defined]

    def save_limits(self) -> None:
        limit(self.instance, self.cleaned_data["limited_to"])
