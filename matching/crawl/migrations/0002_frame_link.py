from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("crawl", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("Embedding", "embedding_once"),
        migrations.RenameModel("Embedding", "FrameLink"),
        migrations.AddConstraint(
            "FrameLink", models.UniqueConstraint(fields=("frame", "page"), name="frame_link_once")
        ),
    ]
