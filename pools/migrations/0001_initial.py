import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import pools.models.pools
import pools.validators


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Who or what will use it. The ledger records its changes under this name.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[^\\x00-\\x1f\\x7f-\\x9f]+\\Z", "Use no control characters."
                            )
                        ],
                    ),
                ),
                (
                    "read_only",
                    models.BooleanField(
                        default=False,
                        help_text="It can change nothing, and sees no codes.",
                        verbose_name="read-only",
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "hint",
                    models.CharField(editable=False, max_length=16, verbose_name="starts with"),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                (
                    "window_ends_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("window_requests", models.PositiveIntegerField(default=0, editable=False)),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="Code",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.CharField(max_length=256)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("stock", "Stock"),
                            ("assigned", "Assigned"),
                            ("retired", "Retired"),
                        ],
                        default="stock",
                        max_length=10,
                    ),
                ),
            ],
            options={
                "permissions": [("reveal_code", "Can see the text of codes")],
            },
        ),
        migrations.CreateModel(
            name="Holder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("username", models.CharField(blank=True, max_length=64)),
                ("banned", models.BooleanField(default=False)),
                ("erased_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name": "person",
                "verbose_name_plural": "people",
                "constraints": [models.UniqueConstraint(fields=("key",), name="holder_key")],
            },
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("granted", "Granted"),
                            ("held", "Held"),
                            ("offered", "Offered"),
                            ("waiting", "Waiting"),
                            ("released", "Released"),
                            ("expired", "Expired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("rank", models.IntegerField(default=0)),
                (
                    "price_stars",
                    models.PositiveIntegerField(default=0, verbose_name="price in Stars"),
                ),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("extensions", models.PositiveSmallIntegerField(default=0)),
                ("claimed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("collected_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "code",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claim",
                        to="pools.code",
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claims",
                        to="pools.holder",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.CharField(
                        help_text="The short name in links and commands: a-z, 0-9, _ and -.",
                        max_length=48,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9_-]+\\Z", "Use only a-z, 0-9, _ and -."
                            )
                        ],
                    ),
                ),
                ("title", models.CharField(max_length=100)),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        help_text="Shown in channel posts and invoices.",
                        max_length=1000,
                    ),
                ),
                (
                    "capacity",
                    models.PositiveIntegerField(
                        default=0, validators=[django.core.validators.MaxValueValidator(1000000000)]
                    ),
                ),
                ("remaining", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "uses_codes",
                    models.BooleanField(
                        default=False,
                        help_text="Each winner gets a code of their own, and capacity follows the stock.",
                        verbose_name="hands out codes",
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(
                        default=pools.models.pools.default_time_zone,
                        max_length=64,
                        validators=[pools.validators.validate_time_zone],
                    ),
                ),
                (
                    "opens_at",
                    models.DateTimeField(
                        blank=True, help_text="Empty opens it at once.", null=True
                    ),
                ),
                (
                    "closes_at",
                    models.DateTimeField(blank=True, help_text="Empty keeps it open.", null=True),
                ),
                ("paused", models.BooleanField(default=False)),
                (
                    "listed",
                    models.BooleanField(
                        default=True, help_text="Shown by /pools. Otherwise people need its link."
                    ),
                ),
                (
                    "waitlist",
                    models.BooleanField(
                        default=False,
                        help_text="When the pool is full, people queue for a freed slot.",
                    ),
                ),
                (
                    "offer_seconds",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="How long the next in line has to accept. 0 gives them the slot directly.",
                        validators=[django.core.validators.MaxValueValidator(2592000)],
                    ),
                ),
                (
                    "required_chat",
                    models.CharField(
                        blank=True,
                        help_text="Only members of this chat can claim: its @username or id. The bot must be an admin there.",
                        max_length=40,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(-[0-9]{1,16}|@[A-Za-z][A-Za-z0-9_]{2,31})\\Z",
                                "Give the chat's @username or its id, such as -1001234567890.",
                            )
                        ],
                    ),
                ),
                (
                    "join_url",
                    models.URLField(
                        blank=True,
                        help_text="Shown to non-members. Needed for a private chat.",
                        verbose_name="link to join",
                    ),
                ),
                (
                    "price_stars",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="0 is free.",
                        validators=[django.core.validators.MaxValueValidator(100000)],
                        verbose_name="price in Stars",
                    ),
                ),
                (
                    "hold_seconds",
                    models.PositiveIntegerField(
                        default=600,
                        help_text="How long a buyer has to pay.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2592000),
                        ],
                    ),
                ),
                (
                    "buyer_may_cancel",
                    models.BooleanField(
                        default=False,
                        help_text="A buyer can give the slot up and get the Stars back.",
                    ),
                ),
                (
                    "win_message",
                    models.TextField(
                        blank=True,
                        help_text="Plain text that replaces the usual one. It can use {name}, {title} and {code}.",
                        max_length=2000,
                        validators=[pools.validators.validate_placeholders],
                        verbose_name="winning message",
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("remaining__lte", models.F("capacity"))),
                        name="pool_remaining_within_capacity",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("charge_id", models.TextField(unique=True)),
                ("hold_id", models.BigIntegerField(blank=True, db_index=True, null=True)),
                ("amount", models.BigIntegerField()),
                ("currency", models.CharField(default="XTR", max_length=16)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("kept", "Kept"),
                            ("refund_owed", "Refund Owed"),
                            ("refunded", "Refunded"),
                            ("foreign", "Not invoiced by Dibs"),
                        ],
                        db_index=True,
                        max_length=12,
                    ),
                ),
                ("paid_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("refunded_at", models.DateTimeField(blank=True, null=True)),
                (
                    "claim",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payment",
                        to="pools.claim",
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="pools.holder",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="pools.pool",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("granted", "Granted"),
                            ("held", "Held"),
                            ("offered", "Offered"),
                            ("waiting", "Waiting"),
                            ("released", "Released"),
                            ("expired", "Expired"),
                            ("moved_up", "Moved Up"),
                            ("code_replaced", "Code Replaced"),
                            ("created", "Created"),
                            ("changed", "Changed"),
                            ("resized", "Resized"),
                            ("paid", "Paid"),
                            ("refund_owed", "Refund Owed"),
                            ("refunded", "Refunded"),
                            ("banned", "Banned"),
                            ("unbanned", "Unbanned"),
                            ("erased", "Erased"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.CharField(blank=True, max_length=250)),
                ("actor", models.CharField(max_length=200)),
                ("capacity_change", models.IntegerField(default=0)),
                ("taken_change", models.IntegerField(default=0)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "claim",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="pools.claim",
                    ),
                ),
                (
                    "code",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="pools.code",
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="pools.holder",
                    ),
                ),
                (
                    "payment",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="pools.payment",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="pools.pool",
                    ),
                ),
            ],
            options={
                "verbose_name": "ledger event",
            },
        ),
        migrations.AddField(
            model_name="code",
            name="pool",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="codes",
                to="pools.pool",
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="pool",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="claims",
                to="pools.pool",
            ),
        ),
        migrations.CreateModel(
            name="StoredAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("idempotency_key", models.CharField(max_length=255)),
                ("fingerprint", models.CharField(max_length=64)),
                ("status", models.PositiveSmallIntegerField(default=0)),
                ("body", models.TextField(blank=True)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "api_key",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="pools.apikey",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(("claim", None), ("state", "kept"), _negated=True),
                name="kept_payment_has_a_claim",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["pool", "id"], name="event_cursor"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("code__isnull", False)), fields=["code"], name="event_code"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("payment__isnull", False)),
                fields=["payment"],
                name="event_payment",
            ),
        ),
        migrations.AddIndex(
            model_name="code",
            index=models.Index(fields=["pool", "state", "id"], name="code_stock"),
        ),
        migrations.AddConstraint(
            model_name="code",
            constraint=models.UniqueConstraint(fields=("value", "pool"), name="code_once_a_pool"),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(fields=["pool", "state", "rank", "id"], name="claim_line"),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(fields=["state", "expires_at"], name="claim_deadline"),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["granted", "held", "offered", "waiting"])),
                fields=("pool", "holder"),
                name="one_live_claim_a_holder",
            ),
        ),
        migrations.AddConstraint(
            model_name="storedanswer",
            constraint=models.UniqueConstraint(
                fields=("api_key", "idempotency_key"), name="one_answer_a_key"
            ),
        ),
    ]
