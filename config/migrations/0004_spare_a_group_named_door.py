from typing import Any

from django.db import migrations


def step_aside(apps: Any, schema_editor: Any) -> None:
    """Door becomes a role, whose permissions each `migrate` resets."""
    groups = apps.get_model("auth", "Group").objects
    theirs = groups.filter(name="Door").exclude(permissions__codename__startswith="admit_")
    for group in theirs:
        group.name = f"Door (group {group.pk})"
        group.save()


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("config", "0003_receipt"),
    ]

    operations = [migrations.RunPython(step_aside, migrations.RunPython.noop)]
