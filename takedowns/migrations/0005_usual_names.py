from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("takedowns", "0004_whole_items")]

    operations = [
        migrations.RenameModel("Hold", "Suspension"),
        migrations.RenameModel("Item", "NoticeFinding"),
        migrations.RenameField("Finding", "stirred_at", "last_activity_at"),
    ]
