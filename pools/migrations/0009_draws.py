import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pools", "0008_more_chats"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draw",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("open", "Taking entries"),
                            ("closed", "Closed, not yet sealed"),
                            ("called_off", "Called off"),
                            ("sealing", "Sealing the entries"),
                            ("sealed", "Waiting for the beacon"),
                            ("awarding", "Giving out the prizes"),
                            ("drawn", "Drawn"),
                        ],
                        default="sealing",
                        max_length=10,
                    ),
                ),
                ("prizes", models.PositiveIntegerField()),
                ("sealed_at", models.DateTimeField(blank=True, null=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("round", models.PositiveBigIntegerField(blank=True, null=True)),
                ("public_key", models.CharField(blank=True, max_length=192)),
                ("signature", models.CharField(blank=True, max_length=96)),
                ("drawn_at", models.DateTimeField(blank=True, null=True)),
                ("reached", models.PositiveIntegerField(default=0)),
                ("marked", models.PositiveIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(blank=True, default=django.utils.timezone.now, null=True),
                ),
                (
                    "obstacle",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("beacon", "Beacon"),
                            ("membership", "Membership"),
                            ("stock", "Stock"),
                            ("fault", "Fault"),
                        ],
                        max_length=10,
                    ),
                ),
                ("obstacle_since", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DrawPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "of",
                    models.CharField(
                        choices=[("tickets", "Tickets"), ("order", "Order"), ("places", "Places")],
                        max_length=10,
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Pick",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.PositiveIntegerField()),
                ("won_at", models.DateTimeField(blank=True, null=True)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("left_chat", "Not in a required chat"),
                            ("banned", "Banned"),
                            ("won_recently", "Won another giveaway recently"),
                            ("uncollected", "Did not collect the prize in time"),
                            ("declined", "Declined the prize"),
                            ("taken_away", "The organiser took the prize away"),
                        ],
                        max_length=16,
                    ),
                ),
                ("failed_checks", models.PositiveIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="claim",
            name="ticket",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="pool",
            name="collect_seconds",
            field=models.PositiveIntegerField(
                db_default=0,
                default=0,
                help_text="How long a winner has to accept, before the prize goes to the next reserve. 0 gives it to them directly.",
                validators=[django.core.validators.MaxValueValidator(2592000)],
                verbose_name="time to collect",
            ),
        ),
        migrations.AddField(
            model_name="pool",
            name="entries",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddField(
            model_name="pool",
            name="exclude_winners_days",
            field=models.PositiveIntegerField(
                db_default=0,
                default=0,
                help_text="The draw passes over whoever won another giveaway within this many days.",
                validators=[django.core.validators.MaxValueValidator(3650)],
                verbose_name="leave out winners of the last days",
            ),
        ),
        migrations.AddField(
            model_name="pool",
            name="is_draw",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="People enter until it closes. Then a draw that anyone can verify picks as many winners as it has slots or codes.",
                verbose_name="giveaway",
            ),
        ),
        migrations.AddField(
            model_name="pool",
            name="sealed",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="pool",
            name="show_winners",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="The post says so, so it cannot be switched on once anybody has entered.",
                verbose_name="show winners' names",
            ),
        ),
        migrations.AddField(
            model_name="pool",
            name="tickets_issued",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AlterField(
            model_name="claim",
            name="state",
            field=models.CharField(
                choices=[
                    ("granted", "Granted"),
                    ("held", "Held"),
                    ("offered", "Offered"),
                    ("waiting", "Waiting"),
                    ("released", "Released"),
                    ("expired", "Expired"),
                    ("entered", "Entered"),
                    ("lost", "Lost"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="event",
            name="kind",
            field=models.CharField(
                choices=[
                    ("granted", "Granted"),
                    ("held", "Held"),
                    ("offered", "Offered"),
                    ("waiting", "Waiting"),
                    ("released", "Released"),
                    ("expired", "Expired"),
                    ("entered", "Entered"),
                    ("lost", "Lost"),
                    ("moved_up", "Moved Up"),
                    ("code_replaced", "Code Replaced"),
                    ("restocked", "Restocked"),
                    ("created", "Created"),
                    ("changed", "Changed"),
                    ("resized", "Resized"),
                    ("called_off", "Called Off"),
                    ("paid", "Paid"),
                    ("refund_owed", "Refund Owed"),
                    ("refunded", "Refunded"),
                    ("banned", "Banned"),
                    ("unbanned", "Unbanned"),
                    ("erased", "Erased"),
                    ("sealed", "Sealed"),
                    ("drawn", "Drawn"),
                    ("restored", "Restored"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ticket__isnull", False)),
                fields=("holder", "pool"),
                name="one_ticket_a_holder",
            ),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ticket__isnull", False)),
                fields=("pool", "ticket"),
                name="ticket_once_a_pool",
            ),
        ),
        migrations.AddField(
            model_name="draw",
            name="pool",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="draw", to="pools.pool"
            ),
        ),
        migrations.AddField(
            model_name="drawpage",
            name="draw",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="pages",
                to="pools.draw",
            ),
        ),
        migrations.AddField(
            model_name="pick",
            name="claim",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="pick", to="pools.claim"
            ),
        ),
        migrations.AddField(
            model_name="pick",
            name="draw",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="picks",
                to="pools.draw",
            ),
        ),
        migrations.AddConstraint(
            model_name="drawpage",
            constraint=models.UniqueConstraint(fields=("draw", "of", "number"), name="draw_page"),
        ),
        migrations.AddIndex(
            model_name="pick",
            index=models.Index(
                condition=models.Q(("reason", ""), ("won_at", None)),
                fields=["draw", "failed_checks", "place"],
                name="pick_undecided",
            ),
        ),
        migrations.AddConstraint(
            model_name="pick",
            constraint=models.UniqueConstraint(fields=("draw", "place"), name="pick_place"),
        ),
    ]
