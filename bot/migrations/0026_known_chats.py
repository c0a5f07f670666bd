import re
from typing import Any

from django.db import migrations, models

import pools.kit.bots


def fill(apps: Any, schema_editor: Any) -> None:
    """The chats that have posts or are required were named by an operator."""

    def rows(name: str) -> Any:
        return apps.get_model("bot", name).objects.using(schema_editor.connection.alias)

    if not (bot := rows("BotProfile").exclude(checked_at=None).order_by("-checked_at").first()):
        return
    names = {}
    posts = rows("Post").filter(chat_id__lt=0, obstacle="").exclude(chat_name="")
    for chat_id, name in posts.order_by("pk").values_list("chat_id", "chat_name"):
        public = re.fullmatch(r"(.*) \(@(\w+)\)", name)
        names[chat_id] = public.groups() if public else (name, "")
    for gate in rows("Gate").filter(chat__startswith="-", problem="").exclude(title=""):
        names[int(gate.chat)] = gate.title, gate.username
    for chat_id, (title, username) in names.items():
        rows("KnownChat").create(bot_id=bot.pk, chat_id=chat_id, title=title, username=username)


class Migration(migrations.Migration):
    dependencies = [
        ("bot", "0025_posts_of_lineups"),
    ]

    operations = [
        migrations.CreateModel(
            name="KnownChat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bot_id", models.BigIntegerField(default=pools.kit.bots.bot_id)),
                ("chat_id", models.BigIntegerField()),
                ("title", models.CharField(max_length=330)),
                ("username", models.CharField(blank=True, max_length=64)),
                ("has_bot", models.BooleanField(default=True)),
                ("changed_date", models.BigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("chat_id", "bot_id"), name="chat_known_once")
                ],
            },
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
