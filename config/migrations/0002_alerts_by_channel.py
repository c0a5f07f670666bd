from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_mailed(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A warning that was mailed before the upgrade is not mailed again."""
    new = apps.get_model("config", "ChannelAlert")
    new.objects.using(schema_editor.connection.alias).bulk_create(
        new(key=old.key, mailed_at=old.mailed_at, times_told=1)
        for old in apps.get_model("config", "Alert").objects.using(schema_editor.connection.alias)
    )


class Migration(migrations.Migration):
    dependencies = [("config", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="ChannelAlert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(default="mail", max_length=10)),
                ("key", models.CharField(max_length=200)),
                ("due_at", models.DateTimeField(null=True)),
                ("mailed_at", models.DateTimeField(null=True)),
                ("times_told", models.PositiveIntegerField(default=0)),
                ("has_ended", models.BooleanField(default=False)),
                ("changed_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.RunPython(keep_mailed, migrations.RunPython.noop),
        migrations.DeleteModel("Alert"),
        migrations.RenameModel("ChannelAlert", "Alert"),
        migrations.AddConstraint(
            "alert", models.UniqueConstraint(name="one_alert", fields=["channel", "key"])
        ),
    ]
