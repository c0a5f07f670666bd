from typing import Any

from django.db import migrations
from django.utils import timezone

LIVE = ["granted", "held", "offered", "waiting"]


def mark_codes(apps: Any, schema_editor: Any) -> None:
    """Lists and exports used to show every winner's code, and kept no record of it."""
    codes = apps.get_model("pools", "Code").objects.using(schema_editor.connection.alias)
    codes.filter(state="assigned", claim__collected_at=None).update(seen_at=timezone.now())


def resume_call_offs(apps: Any, schema_editor: Any) -> None:
    """One that was interrupted has left claims live and payments kept."""
    pools = apps.get_model("pools", "Pool").objects.using(schema_editor.connection.alias)
    for pool in pools.exclude(called_off_at=None):
        if live := pool.claims.filter(state__in=LIVE).count():
            actor = pool.events.get(kind="called_off").actor
            pool.actions.create(kind="call_off", actor=actor, total=live)


class Migration(migrations.Migration):
    dependencies = [("pools", "0005_long_actions_and_seen_codes")]
    operations = [
        migrations.RunPython(mark_codes, migrations.RunPython.noop),
        migrations.RunPython(resume_call_offs, migrations.RunPython.noop),
    ]
