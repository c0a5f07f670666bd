"""Read from the ledger what was done to the giveaways that are sealed already."""

from collections.abc import Iterator
from typing import Any

from django.db import migrations


def list_interventions(apps: Any, schema_editor: Any) -> None:
    Draw = apps.get_model("pools", "Draw")
    # A draw no longer waits for a code. It ends, and a new code takes it up again.
    Draw.objects.filter(obstacle="stock").update(obstacle="", obstacle_since=None, error="")
    for draw in Draw.objects.select_related("pool"):
        draw.chats = bool(draw.pool.required_chat) + len(draw.pool.more_chats)
        draw.save(update_fields=["chats"])
        if not (seal := draw.pool.events.filter(kind="sealed").first()):
            continue
        later = draw.pool.events.filter(pk__gt=seal.pk).order_by("pk")
        for event in later.filter(kind__in=["changed", "resized", "called_off"]):
            for act, count in _acts_in(event, has_chats=draw.chats > 0):
                draw.interventions.create(at=event.at, act=act, count=count)


def _acts_in(event: Any, *, has_chats: bool) -> Iterator[tuple[str, int | None]]:
    changed = event.reason.split(", ")
    if event.kind == "called_off":
        yield "called_off", None
    elif event.kind == "resized":
        change = event.capacity_change
        yield "codes_added" if change > 0 else "codes_removed", abs(change)
    else:
        yield from ((act, None) for act in ("paused", "resumed") if act in changed)
        # The ledger names only the field, so a dropped chat is certain only if none is left.
        if "required_chat" in changed and not has_chats:
            yield "chats_dropped", 1


class Migration(migrations.Migration):
    dependencies = [("pools", "0019_interventions_and_prize_codes")]

    operations = [migrations.RunPython(list_interventions, migrations.RunPython.noop)]
