"""Give each series a pattern, and its first date a link. No date that is to come changes."""

import re
from datetime import datetime, timedelta
from itertools import count
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import Q


def convert(apps: Any, schema_editor: Any) -> None:
    for series in apps.get_model("pools", "Series").objects.all():
        dates = list(series.dates.order_by("occurrence"))
        # COUNT used to begin again at each new rule. Now it is that of the whole series.
        series.counted = sum(each.occurrence < series.anchor for each in dates)
        series.rule = series.rule and _as_it_was_read(series.rule, series.counted)
        _count_from_the_start(series, dates)
        _take_belongings(apps, series, dates[-1])
        series.save()
        _name_first_date(apps, series)


def _as_it_was_read(rule: Any, counted: Any) -> str:
    """Some rules were not read as RFC 5545 says. This one gives the dates that they had."""
    parts = dict(part.split("=") for part in rule.split(";"))
    days = parts["BYDAY"].split(",") if "BYDAY" in parts else []
    plain, numbered = [d for d in days if len(d) == 2], [d for d in days if len(d) > 2]
    if numbered and parts["FREQ"] in ("DAILY", "WEEKLY"):
        parts["BYDAY"] = ",".join(dict.fromkeys(day[-2:] for day in days))
    elif both := [day for day in numbered if day[-2:] in plain]:
        parts["BYDAY"] = ",".join(both)
    if "BYWEEKNO" in parts and not parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY"}:
        parts["BYDAY"] = "MO,TU,WE,TH,FR,SA,SU"
    rule = ";".join(map("=".join, parts.items()))
    return re.sub("(?<=COUNT=)[0-9]+", lambda number: str(int(number[0]) + counted), rule)


def _count_from_the_start(series: Any, dates: Any) -> None:
    """A series was moved by an offset for its start. Now an occurrence is the start itself."""
    shift = series.shift_seconds = series.offsets["starts_at"]
    series.offsets = {n: s if s is None else s - shift for n, s in series.offsets.items()}
    # In this order no two dates ever have the same occurrence.
    for each in reversed(dates) if shift > 0 else dates:
        moved = datetime.fromisoformat(each.occurrence) + timedelta(seconds=shift)
        each.occurrence = moved.isoformat()
        each.save(update_fields=["occurrence"])


def _take_belongings(apps: Any, series: Any, last: Any) -> None:
    """The next date would have taken these from the last one, as it would any setting not stored."""
    designs = apps.get_model("pools", "PostDesign").objects.filter(pool=last)
    doorkeepers = apps.get_model("pools", "Doorkeeper").objects.filter(pool=last)
    series.belongings["post"] = list(designs.values("photo_id", "text", "button", "lists_guests"))
    series.belongings["doorkeepers"] = list(doorkeepers.values("user_id"))
    series.photo_id = designs.values_list("photo_id", flat=True).first()
    series.settings.setdefault("questions", last.questions)


def _name_first_date(apps: Any, series: Any) -> None:
    pools = apps.get_model("pools", "Pool").objects
    first = pools.get(slug=series.slug)
    start = first.starts_at.astimezone(ZoneInfo(first.time_zone))
    for attempt in count():
        ending = "-".join(["", f"{start:%Y-%m-%d}", f"{start:%H%M}", str(attempt)][: attempt + 2])
        name = series.slug[: 48 - len(ending)].rstrip("-") + ending
        if not pools.filter(Q(slug=name) | Q(date_slug=name)).exists():
            pools.filter(pk=first.pk).update(date_slug=name)
            return


class Migration(migrations.Migration):
    dependencies = [("pools", "0021_pattern_of_a_series")]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
