import uuid

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F


def name_items(apps: Apps, _editor: object) -> None:
    """An address whose stop was erased with its case becomes an item of its own."""
    marks = apps.get_model("cases", "StoppedUrl").objects
    marks.exclude(stop=None).update(item=F("stop"))
    for pk in list(marks.filter(stop=None).values_list("pk", flat=True)):
        marks.filter(pk=pk).update(item=uuid.uuid4())


class Migration(migrations.Migration):
    dependencies = [("cases", "0002_whole_items")]
    operations = [migrations.RunPython(name_items)]
