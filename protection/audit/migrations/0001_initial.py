from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Head",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sequence", models.PositiveBigIntegerField(default=0)),
                (
                    "hash",
                    models.CharField(
                        default="0000000000000000000000000000000000000000000000000000000000000000",
                        max_length=64,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("sequence", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("version", models.PositiveSmallIntegerField()),
                ("at", models.DateTimeField(db_index=True)),
                ("actor", models.CharField(max_length=36)),
                ("action", models.CharField(max_length=64)),
                ("case_id", models.UUIDField(null=True)),
                ("subject", models.CharField(max_length=64)),
                ("facts", models.JSONField()),
                ("previous", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["actor", "sequence"], name="audit_entry_actor_984091_idx"),
                    models.Index(fields=["action", "sequence"], name="audit_entry_action_01760f_idx"),
                    models.Index(fields=["case_id", "sequence"], name="audit_entry_case_id_62c55a_idx"),
                ],
            },
        ),
    ]
