"""Old rows are of the bot last heard from, whatever token the migration happens to run with."""

from typing import Any

from django.db import migrations

OF_A_BOT = ("bot.Message", "bot.Contact", "bot.Broadcast", "pools.Payment")


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(label: str) -> Any:
        return apps.get_model(label).objects.using(schema_editor.connection.alias)

    heard = rows("bot.SeenUpdate").order_by("-pk").values_list("bot_id", flat=True)
    checked = rows("bot.BotProfile").exclude(checked_at=None).order_by("-checked_at")
    if bot_id := heard.first() or checked.values_list("pk", flat=True).first():
        for label in OF_A_BOT:
            rows(label).exclude(bot_id=bot_id).update(bot_id=bot_id)
    done = rows("bot.Broadcast").filter(state="done")
    for pk, totals in done.values_list("pk", "totals"):
        if totals.get("failed") and not (totals.get("sent") or totals.get("unknown")):
            done.filter(pk=pk).update(state="failed")


class Migration(migrations.Migration):
    dependencies = [
        ("bot", "0007_bots_and_broadcast_outcomes"),
        ("pools", "0004_bot_of_a_payment"),
    ]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
