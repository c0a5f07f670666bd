import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("key", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("mailed_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Fingerprint",
            fields=[
                ("setting", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("digest", models.CharField(max_length=200)),
            ],
        ),
    ]
