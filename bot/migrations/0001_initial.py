import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("pools", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BotProfile",
            fields=[
                ("bot_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("username", models.CharField(blank=True, max_length=64)),
                ("webhook", models.JSONField(default=dict)),
                ("checked_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("transactions_read", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Chore",
            fields=[
                ("name", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("due_at", models.DateTimeField()),
                ("ran_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "background job",
            },
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                (
                    "holder",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="contact",
                        serialize=False,
                        to="pools.holder",
                    ),
                ),
                ("chat_id", models.BigIntegerField()),
                ("blocked", models.BooleanField(default=False)),
                ("blocked_date", models.BigIntegerField(default=0)),
                ("heard_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("greeted", models.BooleanField(default=False)),
                ("subscribed", models.BooleanField(default=True)),
                ("subscribed_date", models.BigIntegerField(default=0)),
                ("subscribed_message_id", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Gate",
            fields=[
                ("chat", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("title", models.CharField(blank=True, max_length=255)),
                ("username", models.CharField(blank=True, max_length=64)),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("next_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("next_paid_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("wait_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("trouble", models.CharField(blank=True, max_length=20)),
                ("trouble_detail", models.TextField(blank=True)),
                ("trouble_since", models.DateTimeField(blank=True, null=True)),
                ("paused_by", models.CharField(blank=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="SupportTexts",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "terms",
                    models.TextField(
                        blank=True, help_text="The answer to /terms.", max_length=4000
                    ),
                ),
                (
                    "paysupport",
                    models.TextField(
                        blank=True,
                        help_text="The answer to /paysupport.",
                        max_length=4000,
                        verbose_name="payment support",
                    ),
                ),
            ],
            options={
                "verbose_name": "terms and support",
                "verbose_name_plural": "terms and support",
            },
        ),
        migrations.CreateModel(
            name="Broadcast",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100, unique=True)),
                (
                    "text",
                    models.TextField(
                        help_text='Telegram\'s HTML: <b>, <i>, <u>, <s>, <code>, <pre>, <a href="...">.'
                    ),
                ),
                ("params", models.JSONField(default=dict, editable=False)),
                (
                    "paid",
                    models.BooleanField(
                        default=False,
                        help_text="Up to 1,000 messages a second, for 0.1 Star each from the bot's balance.",
                        verbose_name="paid broadcast",
                    ),
                ),
                (
                    "start_at",
                    models.DateTimeField(
                        blank=True, help_text="Empty starts it at once.", null=True
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("cursor", models.BigIntegerField(default=0, editable=False)),
                ("all_queued", models.BooleanField(default=False, editable=False)),
                ("totals", models.JSONField(default=dict, editable=False)),
                ("created_by", models.CharField(editable=False, max_length=200)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        blank=True,
                        help_text="Only to those who have a slot in this pool. Empty is all subscribers.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="broadcasts",
                        to="pools.pool",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("chat_id", models.BigIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("news", "News of a slot"),
                            ("invoice", "Invoice"),
                            ("pointer", "Pointer to /mine"),
                            ("refund", "Refund"),
                            ("post", "Channel post"),
                            ("edit", "Edit of a post"),
                            ("reply", "Reply"),
                            ("broadcast", "Broadcast"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "priority",
                    models.SmallIntegerField(
                        choices=[(-1, "Post"), (0, "News"), (1, "Reply"), (2, "Broadcast")]
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("sending", "Sending"),
                            ("sent", "Sent"),
                            ("unknown", "Unknown"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("params", models.JSONField(default=dict)),
                ("key", models.TextField(blank=True, null=True)),
                ("attempt_number", models.PositiveIntegerField(default=0)),
                ("telegram_message_id", models.BigIntegerField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("needs_pointer", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("settled_at", models.DateTimeField(blank=True, null=True)),
                (
                    "broadcast",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="bot.broadcast",
                    ),
                ),
                (
                    "claim",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="pools.claim",
                    ),
                ),
                (
                    "payment",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="pools.payment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("marked_sent", "Marked Sent"),
                            ("given_up", "Given Up"),
                            ("resent", "Resent"),
                            ("proved", "Proved by a press or a reply"),
                        ],
                        max_length=12,
                    ),
                ),
                ("actor", models.CharField(max_length=200)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="bot.message",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("chat_id", models.BigIntegerField()),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("in_flight", "In Flight"),
                            ("sent", "Sent"),
                            ("not_sent", "Not Sent"),
                            ("unknown", "Unknown"),
                        ],
                        default="in_flight",
                        max_length=10,
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("busy_until", models.DateTimeField(db_index=True)),
                ("seconds", models.FloatField(blank=True, null=True)),
                ("status", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "message",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="bot.message",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Post",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("chat_id", models.BigIntegerField()),
                ("waits_for_opening", models.BooleanField(default=False)),
                ("checked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "last_edit",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="edited_post",
                        to="bot.message",
                    ),
                ),
                (
                    "message",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="post",
                        to="bot.message",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="posts",
                        to="pools.pool",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SeenUpdate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bot_id", models.BigIntegerField()),
                ("update_id", models.BigIntegerField()),
                ("kind", models.CharField(max_length=40)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("handled", "Handled"),
                            ("ignored", "Ignored"),
                            ("failed", "Failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("user_id", models.BigIntegerField(blank=True, db_index=True, null=True)),
                ("payload", models.TextField(blank=True)),
                ("outcome", models.CharField(blank=True, max_length=200)),
                ("answer", models.JSONField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("redeliveries", models.PositiveIntegerField(default=0)),
                (
                    "received_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(
                            ("state", "failed"),
                            ("state", "ignored"),
                            ("redeliveries__gt", 0),
                            _connector="OR",
                        ),
                        fields=["state", "id", "redeliveries"],
                        name="update_unusual",
                    ),
                    models.Index(
                        condition=models.Q(
                            ("kind", "pre_checkout_query"),
                            ("kind", "my_chat_member"),
                            _connector="OR",
                        ),
                        fields=["kind", "id"],
                        name="update_rare_kind",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("update_id", "bot_id"), name="update_seen_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="CommandMark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("date", models.BigIntegerField()),
                ("chat_id", models.BigIntegerField()),
                ("message_id", models.BigIntegerField()),
                ("marked_at", models.DateTimeField(db_index=True)),
                (
                    "holder",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="pools.holder",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="pools.pool",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("holder", "pool"), name="one_mark")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["state", "priority", "id"], name="message_line"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["chat_id", "state"], name="message_chat"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("claim__isnull", False)), fields=["claim"], name="message_claim"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("payment__isnull", False)),
                fields=["payment"],
                name="message_payment",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("broadcast__isnull", False)),
                fields=["broadcast", "state", "id"],
                name="message_broadcast",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("settled_at__isnull", False)),
                fields=["settled_at"],
                name="message_settled",
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key__isnull", False)), fields=("key",), name="message_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("message", "number"), name="attempt_number"),
        ),
    ]
