from django.db import models


class WrappedKey(models.Model):
    """A random key, encrypted under the master key. Its name is a case id or an installation key's name."""

    name = models.CharField(primary_key=True, max_length=36)
    wrapped = models.BinaryField()
    master_id = models.CharField(max_length=16)


class BackupFolder(models.Model):
    """A folder into which a nightly backup has been made."""

    path = models.TextField(primary_key=True)


class JournalEntry(models.Model):
    """A change that this database has seen, and that a restore therefore need not repeat."""

    name = models.CharField(primary_key=True, max_length=64)
    kind = models.CharField(max_length=32)
    order = models.BigIntegerField(db_index=True)
    sealed = models.BinaryField()
