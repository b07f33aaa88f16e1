from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_clock")]

    operations = [
        migrations.RenameModel("Engaged", "CurrentGear"),
    ]
