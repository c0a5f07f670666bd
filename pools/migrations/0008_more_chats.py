from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pools", "0007_languages"),
    ]

    operations = [
        migrations.AddField(
            model_name="pool",
            name="more_chats",
            field=models.JSONField(blank=True, default=list),
        ),
    ]
