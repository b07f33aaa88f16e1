import copy

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _


class Organisation(models.Model):
    """One row. These details go into notices and onto the intake form."""

    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    phone = models.CharField(max_length=50, blank=True)
    address = models.CharField(max_length=300, blank=True)
    website = models.URLField(blank=True)
    # By language: the `name` and `address` that letters in it carry, in place of those above.
    translations = models.JSONField(default=dict, blank=True)

    def in_language(self, language: str) -> "Organisation":
        """A copy, which is not for saving."""
        local, given = copy.copy(self), self.translations.get(language, {})
        local.name, local.address = given.get("name") or self.name, given.get("address") or self.address
        return local

    @classmethod
    def current(cls) -> "Organisation":
        return cls.objects.filter(pk=1).first() or cls(
            pk=1, name=settings.ORGANISATION_NAME, email=settings.ORGANISATION_EMAIL
        )


class Audience(models.TextChoices):
    CLIENT = "client", _("Messages to clients")
    RECIPIENT = "recipient", _("Answers to recipients")


class SavedText(models.Model):
    """Words that staff use again and again. They belong to no case, and are not encrypted."""

    # That of the built-in text which it replaces, or a random one.
    name = models.SlugField(primary_key=True)
    audience = models.CharField(max_length=12, choices=Audience)
    language = models.CharField(max_length=12)
    title = models.CharField(max_length=80)
    # Empty for a built-in one that was deleted.
    text = models.TextField(blank=True)
