import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import bot.drafts.models
import pools.kit.bots


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("bot", "0027_backlogs_of_forwards"),
        ("pools", "0033_indexes_of_times"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Preferences",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("time_zone", models.CharField(blank=True, max_length=64)),
                ("topics", models.JSONField(default=list)),
                ("chosen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cursor", models.BigIntegerField(null=True)),
                ("last_event", models.BigIntegerField(null=True)),
                ("untold", models.JSONField(default=dict)),
                ("untold_since", models.DateTimeField(null=True)),
                ("grew_at", models.DateTimeField(null=True)),
                ("told_at", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="operatorlink",
            name="login_asked_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="operatorlink",
            name="login_nonce",
            field=models.CharField(blank=True, db_default="", default="", max_length=32),
        ),
        migrations.AddField(
            model_name="operatorlink",
            name="may_log_in",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="operatorlink",
            name="menu",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AlterField(
            model_name="message",
            name="kind",
            field=models.CharField(
                choices=[
                    ("news", "News of a slot"),
                    ("invoice", "Invoice"),
                    ("pointer", "Pointer to /mine"),
                    ("refund", "Refund"),
                    ("post", "Channel post"),
                    ("edit", "Edit of a post"),
                    ("tidy", "Edit of an outdated message"),
                    ("menu", "Command menu"),
                    ("reply", "Reply"),
                    ("broadcast", "Broadcast"),
                    ("reminder", "Reminder"),
                    ("revision", "News of a new time or place"),
                    ("notice", "Notice to an operator"),
                    ("login", "Link into the admin"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "holder",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="pools.holder",
                    ),
                ),
                ("bot_id", models.BigIntegerField(default=pools.kit.bots.bot_id)),
                ("step", models.CharField(blank=True, max_length=20)),
                ("done", models.JSONField(default=list)),
                ("settings", models.JSONField(default=dict)),
                ("notes", models.JSONField(default=dict)),
                ("codes", models.JSONField(default=list)),
                ("token", models.CharField(default=bot.drafts.models.new_token, max_length=12)),
                (
                    "step_token",
                    models.CharField(default=bot.drafts.models.new_token, max_length=12),
                ),
                ("heard", models.JSONField(default=list)),
                ("errands", models.JSONField(default=list)),
                ("due_at", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "photo",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="drafts",
                        to="pools.photo",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Owner",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("used", models.JSONField(default=list)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Remark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("photo", models.TextField(blank=True)),
                ("actor", models.CharField(blank=True, max_length=200)),
                ("source", models.CharField(blank=True, max_length=64, null=True, unique=True)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="pools.holder",
                        verbose_name="person",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="bot.message",
                    ),
                ),
            ],
            options={
                "verbose_name": "conversation",
                "permissions": [("add_remark", "Can write to people")],
                "default_permissions": ("view",),
            },
        ),
    ]
