"""An event as an iCalendar file."""

from datetime import UTC
from uuid import NAMESPACE_URL, uuid5

from icalendar import Calendar, Event

from pools.errors import Refused
from pools.models import Pool

MEDIA_TYPE = "text/calendar; charset=utf-8"


def file_name(pool: Pool) -> str:
    return f"{pool.slug}.ics"


def calendar_of(pool: Pool, language: str) -> bytes:
    """Its UID stays and its SEQUENCE grows, so a newer file replaces the calendar's entry."""
    if not pool.starts_at:
        raise Refused(f"{pool.slug} is not an event.")
    event = Event()
    event.add("uid", str(uuid5(NAMESPACE_URL, f"dibs:{pool.slug}:{pool.created_at.timestamp()}")))
    event.add("dtstamp", pool.called_off_at or pool.revised_at or pool.created_at)
    event.add("sequence", pool.revision + bool(pool.called_off_at))
    event.add("status", "CANCELLED" if pool.called_off_at else "CONFIRMED")
    optional = {
        "summary": pool.in_language("title", language),
        "description": pool.in_language("description", language),
        "location": pool.place,
        # In UTC, which needs no VTIMEZONE and which every calendar reads alike.
        "dtstart": pool.starts_at.astimezone(UTC),
        "dtend": pool.ends_at and pool.ends_at.astimezone(UTC),
    }
    for name, value in optional.items():
        if value:
            event.add(name, value)
    calendar = Calendar()
    calendar.add("prodid", "-//Dibs//Events//EN")
    calendar.add("version", "2.0")
    calendar.add_component(event)
    return bytes(calendar.to_ical())
