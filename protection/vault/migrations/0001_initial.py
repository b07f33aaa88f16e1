from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="WrappedKey",
            fields=[
                ("name", models.CharField(max_length=36, primary_key=True, serialize=False)),
                ("wrapped", models.BinaryField()),
                ("master_id", models.CharField(max_length=16)),
            ],
        ),
    ]
