from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("takedowns", "0005_usual_names")]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="whole_page_key",
            field=models.CharField(blank=True, db_index=True, max_length=64),
        ),
        migrations.AddField(
            model_name="finding",
            name="whole_media_key",
            field=models.CharField(blank=True, db_index=True, max_length=64),
        ),
        # True of the findings that exist, and of none that is opened from now on.
        migrations.AddField(
            model_name="finding", name="anchor_unknown", field=models.BooleanField(default=True)
        ),
        migrations.AlterField(
            model_name="finding", name="anchor_unknown", field=models.BooleanField(default=False)
        ),
    ]
