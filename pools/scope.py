"""Whether a change to a date of a series is for that date alone, or for the later ones too.

A form or a command that changes a pool's post, words or doorkeepers offers the choice with this.
"""

from argparse import ArgumentParser
from collections.abc import Callable, Collection

from django import forms
from django.utils import dateformat, timezone

from pools.errors import Refused
from pools.kinds import DATE
from pools.models import Pool

DATES_NAMED = 4

# Each is called with a date, the actor, and the parts that its later dates are to get.
on_later: list[Callable[[Pool, str, Collection[str]], None]] = []


def later_field(pool: Pool | None) -> forms.BooleanField:
    """The form's field `later`. It is hidden unless the pool is a date of a series."""
    if not (pool and pool.series_id):
        return forms.BooleanField(required=False, widget=forms.HiddenInput)
    choices = [
        (False, f"This date alone: {_day(pool)}"),
        (True, f"This and all later dates: {_days_from(pool)}"),
    ]
    widget = forms.RadioSelect(choices=choices)
    return forms.BooleanField(
        label="The change is for", required=False, initial=False, widget=widget
    )


def add_later_option(parser: ArgumentParser) -> None:
    parser.add_argument("--later", action="store_true", help="also all later dates of its series")


def apply(pool: Pool | None, part: str, actor: str, *, later: bool) -> list[str]:
    """Carry a saved change to the later dates if that was chosen, and say which dates have it.

    `part` is "post", "words" or "doorkeepers". This locks the series, which comes before its
    pools, so call it only once the transaction of the change itself has ended.
    """
    if not (pool and pool.series_id):
        return []
    if not later:
        return [
            f"This is for {_day(pool)} alone. To give it to all later dates, press “Use for later "
            f"dates” on the pool's page, or run: dibs series {pool.slug} --use-for-later"
        ]
    try:
        for carry in on_later:
            carry(pool, actor, [part])
    except Refused as refusal:
        return [f"This is for {_day(pool)} alone. {refusal}"]
    return [f"This is for {_days_from(pool)}."]


def _days_from(pool: Pool) -> str:
    later = Pool.objects.filter(series=pool.series_id, occurrence__gt=pool.occurrence)
    on = later.alias(date=DATE).filter(date__gt=timezone.now(), called_off_at=None).order_by("date")
    return f"{', '.join(map(_day, [pool, *on[: DATES_NAMED - 1]]))} and all that follow"


def _day(pool: Pool) -> str:
    return dateformat.format(timezone.localtime(pool.kind.date, pool.zone), "j M")
