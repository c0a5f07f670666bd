"""Mark the pools that were called off when that only paused and closed them."""

from datetime import datetime, timedelta
from typing import Any

from django.db import migrations

# What such a call-off wrote in the ledger for a running pool. Nothing else has this order.
OF_RUNNING = ("paused, closes_at", "paused, closes_at, opens_at")
# And for a paused one. A form writes the same, but never with the time of that very instant.
OF_PAUSED = ("closes_at", "closes_at, opens_at")
INSTANT = timedelta(seconds=2)


def last_call_off(pool: Any, history: Any) -> tuple[datetime, str] | None:
    """Its time and actor. Of a closed pool with no claims, only the admin's history tells."""
    signs: list[tuple[datetime, str]] = list(
        pool.events.filter(kind="released", reason="called_off")
        .order_by("-pk")
        .values_list("at", "actor")[:1]
    )
    for event in pool.events.filter(kind="changed", reason__in=OF_RUNNING + OF_PAUSED):
        closed_then = pool.closes_at and timedelta(0) <= event.at - pool.closes_at < INSTANT
        by_clock = closed_then and pool.closes_at.microsecond and not event.actor.startswith("api:")
        if by_clock or (event.reason in OF_RUNNING and event.actor.startswith("admin:")):
            signs.append((event.at, event.actor))
    for entry in history.filter(object_id=str(pool.pk)):
        signs.append((entry.action_time, f"admin:{entry.user.username}"))
    return max(signs, default=None)


def was_reopened(pool: Any, at: datetime) -> bool:
    later = pool.events.filter(kind="changed", at__gt=at)
    on_purpose = all(later.filter(reason__contains=word) for word in ("resumed", "closes_at"))
    return on_purpose or pool.claims.filter(claimed_at__gt=at).exists()


def mark(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    history = (
        apps.get_model("admin", "LogEntry")
        .objects.using(database)
        .filter(
            content_type__app_label="pools",
            content_type__model="pool",
            change_message__startswith="Call off. ",
        )
    )
    for pool in apps.get_model("pools", "Pool").objects.using(database).filter(called_off_at=None):
        at, actor = last_call_off(pool, history) or (None, "")
        if at and not was_reopened(pool, at):
            pool.called_off_at = at
            pool.save(update_fields=["called_off_at"])
            pool.events.create(kind="called_off", actor=actor, at=at)


class Migration(migrations.Migration):
    dependencies = [
        ("pools", "0002_called_off"),
        ("admin", "0003_logentry_add_action_flag_choices"),
    ]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
