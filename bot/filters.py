"""Filters for the bot's templates."""

from datetime import datetime

from django.template import Library

from pools.models import Pool

register = Library()


@register.filter
def in_zone_of(moment: datetime, pool: Pool) -> str:
    local = moment.astimezone(pool.zone)
    return f"{local.day} {local:%b %Y, %H:%M} {pool.time_zone}"


@register.filter
def in_units(seconds: int) -> dict[str, int]:
    """The parts of a duration, for `duration.html`."""
    minutes, second = divmod(seconds, 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    parts = {"day": days, "hour": hour, "minute": minute, "second": second}
    return {unit: count for unit, count in parts.items() if count}
