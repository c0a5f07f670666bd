import django.db.models.deletion
from django.db import migrations, models

import pools.kit.bots


class Migration(migrations.Migration):
    dependencies = [
        ("bot", "0006_posts_and_gates"),
    ]

    operations = [
        migrations.AddField(
            model_name="broadcast",
            name="bot_id",
            field=models.BigIntegerField(default=pools.kit.bots.bot_id, editable=False),
        ),
        migrations.AddField(
            model_name="broadcast",
            name="last_test",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="bot.message",
            ),
        ),
        migrations.AddField(
            model_name="broadcast",
            name="paid_refused",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="broadcast",
            name="skipped",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="contact",
            name="bot_id",
            field=models.BigIntegerField(default=pools.kit.bots.bot_id),
        ),
        migrations.AddField(
            model_name="message",
            name="bot_id",
            field=models.BigIntegerField(default=pools.kit.bots.bot_id),
        ),
        migrations.AlterField(
            model_name="broadcast",
            name="state",
            field=models.CharField(
                choices=[
                    ("draft", "Draft"),
                    ("running", "Running"),
                    ("paused", "Paused"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                ],
                db_index=True,
                default="draft",
                max_length=10,
            ),
        ),
    ]
