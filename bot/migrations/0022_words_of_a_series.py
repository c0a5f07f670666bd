"""Give each series the words of its last date, from which the next would have taken them."""

from typing import Any

from django.db import migrations


def convert(apps: Any, schema_editor: Any) -> None:
    for series in apps.get_model("pools", "Series").objects.all():
        rows = apps.get_model("bot", "Wording").objects.filter(
            pool=series.dates.latest("occurrence")
        )
        series.belongings["words"] = list(rows.values("name", "language", "forms", "changed_by"))
        series.save(update_fields=["belongings"])


class Migration(migrations.Migration):
    dependencies = [
        ("bot", "0021_plainer_forms_and_menus"),
        ("pools", "0022_patterns_and_links_of_dates"),
    ]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
