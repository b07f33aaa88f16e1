from django.conf import settings
from django.db import models


class Organisation(models.Model):
    """One row. These details go into notices and onto the intake form."""

    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    phone = models.CharField(max_length=50, blank=True)
    address = models.CharField(max_length=300, blank=True)
    website = models.URLField(blank=True)

    @classmethod
    def current(cls) -> "Organisation":
        return cls.objects.filter(pk=1).first() or cls(
            pk=1, name=settings.ORGANISATION_NAME, email=settings.ORGANISATION_EMAIL
        )
