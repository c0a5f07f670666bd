import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pools", "0009_draws"),
    ]

    operations = [
        migrations.CreateModel(
            name="Photo",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="PostDesign",
            fields=[
                (
                    "pool",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="pools.pool",
                    ),
                ),
                (
                    "text",
                    models.TextField(
                        blank=True,
                        help_text="In Telegram's HTML. It stands in the post in place of the pool's description.",
                        max_length=10000,
                    ),
                ),
                (
                    "button",
                    models.CharField(
                        blank=True,
                        help_text="In place of Claim or Enter. A full or closed pool keeps the usual label.",
                        max_length=64,
                        verbose_name="button's label",
                    ),
                ),
                (
                    "photo",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="designs",
                        to="pools.photo",
                    ),
                ),
            ],
        ),
    ]
