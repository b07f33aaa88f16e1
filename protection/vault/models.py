from django.db import models


class WrappedKey(models.Model):
    """A random key, encrypted under the master key. Its name is a case id or an installation key's name."""

    name = models.CharField(primary_key=True, max_length=36)
    wrapped = models.BinaryField()
    master_id = models.CharField(max_length=16)
