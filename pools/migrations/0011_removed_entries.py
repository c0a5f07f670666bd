from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pools", "0010_post_designs"),
    ]

    operations = [
        migrations.AddField(
            model_name="draw",
            name="removed",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
