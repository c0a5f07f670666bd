"""What an event's own fields must satisfy."""

from typing import TYPE_CHECKING

from django.core.exceptions import ValidationError

if TYPE_CHECKING:
    from pools.models import Pool

MAX_REMINDERS = 5
LONGEST_LEAD = 30 * 24 * 3600
ONLY_FOR_EVENTS = ("ends_at", "place", "remind_seconds")


def validate_reminders(leads: object) -> None:
    if not isinstance(leads, list) or any(type(lead) is not int for lead in leads):
        raise ValidationError("Give a list of seconds before the start, such as [86400, 3600].")
    if len(set(leads)) > MAX_REMINDERS:
        raise ValidationError(f"An event can have at most {MAX_REMINDERS} reminders.")
    if not all(0 < lead <= LONGEST_LEAD for lead in leads):
        raise ValidationError("A reminder goes from 1 second to 30 days before the start.")


def flaws(pool: "Pool") -> dict[str, str]:
    """By field."""
    found = {}
    if pool.is_draw and pool.cancel_until:
        found["cancel_until"] = "This is not for a giveaway."
    if not pool.starts_at:
        why = "This is only for an event, which needs a start."
        return found | {name: why for name in ONLY_FOR_EVENTS if getattr(pool, name)}
    if pool.is_draw:
        found["starts_at"] = "A giveaway cannot also be an event."
    if pool.ends_at and pool.ends_at <= pool.starts_at:
        found["ends_at"] = "The event must end after it starts."
    if pool.opens_at and not pool.closes_at and pool.opens_at >= pool.starts_at:
        found["opens_at"] = "Sign-up must open before the event starts."
    if len(pool.place.splitlines()) > 1:
        found["place"] = "Write the place on one line."
    return found


def for_one_date(pool: "Pool") -> list[str]:
    """What to tell an operator who changes something outside the row of a series' date."""
    if not pool.series_id:
        return []
    return [
        "To give this to all later dates, press “Use for later dates” on the pool's page, or run: "
        f"dibs series {pool.slug} --use-for-later"
    ]
