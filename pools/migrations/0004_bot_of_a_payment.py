from django.db import migrations, models

import pools.kit.bots


class Migration(migrations.Migration):
    dependencies = [
        ("pools", "0003_find_call_offs"),
    ]

    operations = [
        migrations.AddField(
            model_name="payment",
            name="bot_id",
            field=models.BigIntegerField(default=pools.kit.bots.bot_id, editable=False),
        ),
    ]
