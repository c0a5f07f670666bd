from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("bot", "0002_cards_and_tidies"),
    ]

    operations = [
        migrations.AddField(
            model_name="broadcast",
            name="about_slot",
            field=models.BooleanField(
                default=False,
                help_text="Also reaches the pool's holders who sent /stop. Never for advertising.",
                verbose_name="news about the slot itself",
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="priority",
            field=models.SmallIntegerField(
                choices=[(-1, "Post"), (0, "News"), (1, "Reply"), (2, "Broadcast"), (3, "Tidy")]
            ),
        ),
    ]
