"""Tell each unsettled message about a claim how that claim stood when the message was queued."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db import migrations

STATES = ("granted", "held", "offered", "waiting", "released", "expired")
CHUNK = 500


def standing_at(moment: datetime, claim: Any, events: list[Any]) -> str:
    states = [event.kind for event in events if event.kind in STATES and event.at <= moment]
    state: str = states[-1] if states else claim.state
    retired = (e.code_id for e in events if e.kind == "code_replaced" and e.at > moment)
    code_id = next(retired, claim.code_id)
    return f"granted:{code_id}" if state == "granted" and code_id else state


def backfill(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    messages = apps.get_model("bot", "Message").objects.using(database)
    ledger = apps.get_model("pools", "Event").objects.using(database)
    unsettled = messages.filter(state__in=["queued", "sending", "unknown", "failed"], drawn_for="")
    ids = list(unsettled.exclude(claim=None).values_list("pk", flat=True))
    for start in range(0, len(ids), CHUNK):
        rows = list(messages.filter(pk__in=ids[start : start + CHUNK]).select_related("claim"))
        events = defaultdict(list)
        for event in ledger.filter(claim__in={row.claim_id for row in rows}).order_by("pk"):
            events[event.claim_id].append(event)
        for row in rows:
            standing = standing_at(row.created_at, row.claim, events[row.claim_id])
            row.drawn_for = "held" if row.kind == "invoice" else standing
        messages.bulk_update(rows, ["drawn_for"])


class Migration(migrations.Migration):
    dependencies = [("bot", "0003_slot_news_and_tidy_line")]

    operations = [migrations.RunPython(backfill, migrations.RunPython.noop)]
