"""Events as iCalendar files: one to import, or a feed to subscribe to.

An entry keeps its UID, and its SEQUENCE grows with each change, so a newer one replaces it.
"""

import re
from collections.abc import Sequence
from datetime import UTC, timedelta
from itertools import islice
from uuid import NAMESPACE_URL, uuid5

from django.db.models import Count, Max
from icalendar import Calendar, vDuration
from icalendar import Event as Entry

from pools.errors import Refused
from pools.events import dates
from pools.events.models import Series
from pools.events.times import wall_time
from pools.models import Event, Pool

MEDIA_TYPE = "text/calendar; charset=utf-8"
# An entry without an end has no length at all, and some calendars then hardly show it.
LENGTH_IF_NO_END = timedelta(hours=1)
REFRESH_EVERY = timedelta(hours=1)
# How many of a series' dates its feed has: the latest that are made, and the next that are not.
MADE_IN_A_FEED = 100
PLANNED_IN_A_FEED = 12
# RFC 5545 allows no control character in a text but the tab, and a line break that is escaped.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def file_name(pool: Pool) -> str:
    return f"{pool.slug}.ics"


def calendar_of(pool: Pool, language: str) -> bytes:
    return bytes(_calendar([pool], language).to_ical())


def feed(source: Pool | Series, language: str) -> bytes:
    """It is public, so it leaves out a series' dates that have no public page."""
    if isinstance(source, Series):
        made = list(source.dates.order_by("-starts_at")[:MADE_IN_A_FEED])[::-1]
        planned = islice((d for d in dates.planned(source) if not d.is_skipped), PLANNED_IN_A_FEED)
        pools = [p for p in (*made, *(date.as_pool() for date in planned)) if p.has_public_page]
        return feed_of(pools, dates.shown_for(source).in_language("title", language), language)
    return feed_of([source], source.in_language("title", language), language)


def feed_of(pools: Sequence[Pool], title: str, language: str) -> bytes:
    calendar = _calendar(pools, language)
    calendar.add("x-wr-calname", _clean(title))
    calendar.add("refresh-interval", vDuration(REFRESH_EVERY), parameters={"value": "DURATION"})
    calendar.add("x-published-ttl", vDuration(REFRESH_EVERY))
    return bytes(calendar.to_ical())


def _calendar(pools: Sequence[Pool], language: str) -> Calendar:
    kinds = [Event.Kind.CHANGED, Event.Kind.CALLED_OFF]
    changes = Event.objects.filter(pool__in=[each.pk for each in pools if each.pk], kind__in=kinds)
    counted = changes.values_list("pool").annotate(Count("pk"), Max("at")).order_by()
    versions = {pool_id: (count, at) for pool_id, count, at in counted}
    calendar = Calendar()
    calendar.add("prodid", "-//Dibs//Events//EN")
    calendar.add("version", "2.0")
    for pool in pools:
        entry = _entry(pool, language)
        count, changed_at = versions.get(pool.pk, (0, pool.created_at))
        entry.add("sequence", count)
        entry.add("dtstamp", changed_at.astimezone(UTC))
        calendar.add_component(entry)
    return calendar


def _entry(pool: Pool, language: str) -> Entry:
    if not pool.starts_at:
        raise Refused(f"{pool.slug} is not an event.")
    entry = Entry()
    identity = pool.created_at.timestamp() if pool.pk else pool.occurrence
    entry.add("uid", str(uuid5(NAMESPACE_URL, f"dibs:{pool.slug}:{identity}")))
    entry.add("status", "CANCELLED" if pool.called_off_at else "CONFIRMED")
    if pool.all_day:
        entry.add("dtstart", wall_time(pool, "starts_at").date())
        entry.add("dtend", wall_time(pool, "ends_at").date())
    else:
        # UTC needs no VTIMEZONE, and every calendar reads it alike.
        entry.add("dtstart", pool.starts_at.astimezone(UTC))
        entry.add("dtend", (pool.ends_at or pool.starts_at + LENGTH_IF_NO_END).astimezone(UTC))
    texts = {
        "summary": pool.in_language("title", language),
        "description": pool.in_language("description", language),
        "location": pool.place,
    }
    for name, text in texts.items():
        if text := _clean(text):
            entry.add(name, text)
    return entry


def _clean(text: str) -> str:
    return _CONTROL.sub("", "\n".join(text.splitlines()))
